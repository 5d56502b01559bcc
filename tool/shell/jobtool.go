package shell

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/tool"
)

const jobDescription = "Get a job's new output, wait for it, or list the jobs. You are told when one ends. Only this tool can stop one. Jobs end with the run."

const keptJobDescription = "Get a job's new output, wait for it, stop it, or list the jobs. You are told when one ends. Jobs go on after the run."

// writeWait bounds the wait for a job that does not read its input.
const writeWait = 5 * time.Second

type jobInput struct {
	ID      int     `json:"id,omitempty"`
	Action  string  `json:"action" validate:"oneof=read wait write stop list"`
	Input   string  `json:"input,omitempty" jsonschema:"To write. Empty closes stdin."`
	Timeout float64 `json:"timeout,omitempty" jsonschema:"Seconds to wait."`
}

func (s *Shell) findJob(ctx context.Context, id int) (*job, error) {
	place, err := s.place(ctx)
	if err != nil {
		return nil, err
	}
	if j := place.find(id); j != nil {
		return j, nil
	}
	if l, _ := tool.Get(ctx, jobsKey); id > 0 && id <= l.Last {
		return nil, fmt.Errorf("job %d ended with an earlier run: start it again if you need it", id)
	}
	return nil, fmt.Errorf("there is no job %d: use the action list, or start one with run_command and background", id)
}

// previewJob takes input for a part of the job's command, since a shell or an interpreter would run it.
func (s *Shell) previewJob(ctx context.Context, in jobInput) (tool.Effect, error) {
	if err := s.checkTimeout(in.Timeout); err != nil {
		return tool.Effect{}, err
	}
	if in.Action == "list" {
		return tool.Effect{Reads: []string{"."}}, nil
	}
	j, err := s.findJob(ctx, in.ID)
	if err != nil {
		return tool.Effect{}, err
	}
	if in.Action != "write" || in.Input == "" {
		return tool.Effect{Reads: []string{"."}}, nil // the job itself was approved, and its output tells of the workspace
	}
	end := "INPUT"
	for strings.Contains(in.Input, end) {
		end += "_"
	}
	command := j.command
	command.Line = fmt.Sprintf("{ %s\n} <<'%s'\n%s\n%s", command.Line, end, strings.TrimSuffix(in.Input, "\n"), end)
	effect, err := s.classify(ctx, command)
	if err != nil {
		return effect, err
	}
	effect.Command.Test, effect.Command.ReadOnly = false, j.command.ReadOnly
	if more := describeAccess(command); more != "" {
		effect.Confirm = "it gives input to a job that was allowed " + more
	}
	return effect, nil
}

func (s *Shell) manage(ctx context.Context, in jobInput) (tool.Result, error) {
	if _, approved := tool.Approved(ctx); !approved {
		if effect, err := s.previewJob(ctx, in); err != nil {
			return tool.Result{}, err
		} else if effect.Confirm != "" {
			return tool.Result{}, needsAgent(effect)
		}
	}
	if in.Action == "list" {
		return s.listJobs(ctx)
	}
	j, err := s.findJob(ctx, in.ID)
	if err != nil {
		return tool.Result{}, err
	}
	switch in.Action {
	case "stop":
		j.stop()
	case "write":
		if err := j.write(in.Input); err != nil {
			return tool.Result{}, err
		}
		j.watch(ctx, cmp.Or(time.Duration(in.Timeout*float64(time.Second)), startWait), j.done)
	case "wait":
		if !j.watch(ctx, s.timeout(in.Timeout), j.done) && ctx.Err() == nil {
			result := s.result(ctx, j, false, fmt.Sprintf("job %d: still running after %s", j.id, time.Since(j.began).Round(time.Millisecond)))
			result.Poll = true
			return result, nil
		}
	}
	if ctx.Err() != nil {
		return tool.Result{}, ctx.Err()
	}
	if !j.ended() {
		result := s.result(ctx, j, false, fmt.Sprintf("job %d: running", j.id))
		result.Poll = in.Action == "read"
		return result, nil
	}
	forgetJobs(ctx, func(listed listedJob) bool { return listed.ID == j.id })
	return s.report(ctx, j), nil
}

func (s *Shell) hasLiveJob(ctx context.Context) bool {
	place, err := s.place(ctx)
	return err == nil && len(place.live()) > 0
}

func (s *Shell) listJobs(ctx context.Context) (tool.Result, error) {
	const mostEnded = 10
	place, err := s.place(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	var lines []string
	ended := 0
	for _, j := range slices.Backward(place.all()) {
		if j.ended() {
			ended++
		}
		if !j.ended() || ended <= mostEnded {
			lines = append(lines, j.listed().String()+": "+j.state())
		}
	}
	slices.Reverse(lines)
	return tool.Text(cmp.Or(strings.Join(lines, "\n"), "There are no jobs.")), nil
}

func (j *job) write(input string) error {
	switch {
	case j.ended():
		return fmt.Errorf("job %d has ended", j.id)
	case j.input == nil:
		return fmt.Errorf("job %d takes no input, as it was not started with background", j.id)
	case input == "":
		return j.input.Close()
	}
	_ = j.input.SetWriteDeadline(time.Now().Add(writeWait)) // not every system has deadlines for pipes
	if n, err := j.input.WriteString(input); err != nil {
		return fmt.Errorf("job %d took %d of %d bytes: %w", j.id, n, len(input), err)
	}
	return nil
}
