package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/eval"
	evalreport "github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/search"
	"github.com/architect-sdk/architect/tool/workspace"
)

const reviewPrompt = "Review the changes below, which are what git_changes shows. If a part was left out, read those files. " +
	"Report the defects that the changes bring in, each at its line in the present file. " +
	"High is a wrong result, lost data, a crash or a security hole. Medium is a fault in a rarer case. Low is anything else worth fixing."

func (a *app) reviewCommand() *cli.Command {
	return &cli.Command{
		Name: "review", Usage: "Find defects in the uncommitted changes, or in all since a git ref", ArgsUsage: "[REF]",
		Flags: []cli.Flag{
			jsonFlag(),
			&cli.StringFlag{Name: "fail-on", Usage: "exit with 2 if a finding is of `LEVEL` or above: low, medium or high"},
			&cli.StringFlag{Name: "report", Usage: "write the review to `FILE`: .md, .json or .sarif", TakesFile: true},
		},
		Action: a.action(a.review),
	}
}

func (a *app) review(ctx context.Context, cmd *cli.Command) error {
	failOn := evalreport.Severity(cmd.String("fail-on"))
	if cmd.IsSet("fail-on") && !failOn.Valid() {
		return report.Usagef("--fail-on takes low, medium or high")
	}
	if !cmd.IsSet("agent") {
		a.Config.Run.Agent = "review"
	}
	file, err := a.openResultFile("--report", cmd.String("report"), ".md", ".json", ".sarif")
	if err != nil {
		return err
	}
	began, result := time.Now(), report.New()
	review, folder, err := a.findDefects(ctx, cmd.Args().First(), result)
	if review != nil && failOn != "" && review.Count(failOn) > 0 {
		err = fmt.Errorf("%w: findings of severity %s or above: %d", agent.ErrCheckFailed, failOn, review.Count(failOn))
	}
	result.End(err, began)
	result.Output = "" // the review stands for it

	var writeErr error
	switch {
	case file == nil || file.format != ".sarif":
		writeErr = a.writeReport(file, result, review)
	case review == nil: // a file with no results would tell a code scanner that every finding is fixed
		writeErr = file.remove()
	default:
		var data []byte
		if data, writeErr = review.SARIF(folder); writeErr == nil {
			writeErr = file.write(data)
		}
	}
	if review != nil {
		writeErr = errors.Join(writeErr, a.printReview(review, cmd.Bool("json")))
	}
	if result.Costs != nil && a.Config.Costs.Show {
		a.Stderr.Line(terminal.Dim, "%s", result.Costs.InFull())
	}
	return errors.Join(err, writeErr)
}

// findDefects returns the review, and the workspace's path from the top of its repository.
func (a *app) findDefects(ctx context.Context, ref string, result *report.Report) (review *evalreport.Review, folder string, err error) {
	inside, err := a.Config.Reading(ctx)
	if err != nil {
		return nil, "", err
	}
	ws := workspace.From(inside)
	args, err := json.Marshal(struct {
		Ref string `json:"ref"`
	}{ref})
	if err != nil {
		return nil, "", err
	}
	changes, err := agent.Call(inside, search.GitChanges(), tool.Call{Args: args})
	if err != nil {
		return nil, "", err
	} else if changes.Failed {
		return nil, "", report.Usagef("the changes cannot be read: %s", changes.Text())
	}
	review = &evalreport.Review{Summary: "There are no changes to review."}
	if changes.Text() != "No changes." {
		err := a.perform(ctx, task{
			prompt: reviewPrompt, attached: changes.Parts, person: a.Terminal(false),
			options: []architect.Option{
				architect.WithGuardrails(guard.ReadOnly()), architect.WithHooks(a.Progress(false)),
				architect.WithMiddleware(eval.SchemaFor[evalreport.Review]()),
			},
		}, result)
		if err == nil {
			err = json.Unmarshal(result.Structured, review)
		}
		if err != nil {
			return nil, "", err
		}
	}
	review.Tidy(ws.Dir())
	(&evalreport.Report{Review: review}).Mask(a.Secrets)
	return review, ws.Prefix(), nil
}

func (a *app) printReview(review *evalreport.Review, asJSON bool) error {
	if asJSON {
		return a.Stdout.JSON(review, "  ")
	}
	for _, f := range review.Findings {
		a.Stdout.Printf("%s: %s: %s\n", text.Line(f.Place()), f.Severity, text.Line(f.Message))
	}
	a.Stdout.Printf("%s\n", text.Line(review.Summary))
	return nil
}
