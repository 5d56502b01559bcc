package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/workspace"
)

func (a *app) skillCommand() *cli.Command {
	inWorkspace := func(do func(context.Context, *workspace.Workspace, string) error) cli.ActionFunc {
		return a.action(func(ctx context.Context, cmd *cli.Command) error {
			ws, err := a.Config.OpenWorkspace(ctx)
			if err != nil {
				return err
			}
			return do(ctx, ws, cmd.Args().First())
		})
	}
	return &cli.Command{
		Name: "skill", Aliases: []string{"skills"}, Usage: "List, create, install and remove skills",
		Commands: []*cli.Command{
			{Name: "list", Usage: "List the skills of this workspace and of the home folder", Action: inWorkspace(a.showSkills)},
			{Name: "create", Usage: "Start a skill in .architect/skills", ArgsUsage: "NAME", Action: inWorkspace(a.createSkill)},
			{
				Name: "install", Usage: "Copy skills from a git repository", ArgsUsage: "SOURCE", Action: inWorkspace(a.installSkills),
				Description: "SOURCE is user/repo or user/repo/path on GitHub, or a git URL with an optional #path.",
			},
			{Name: "remove", Usage: "Delete an installed or local skill", ArgsUsage: "NAME", Action: inWorkspace(a.removeSkill)},
		},
	}
}

func (a *app) showSkills(ctx context.Context, ws *workspace.Workspace, _ string) error {
	ctx = hook.With(workspace.With(ctx, ws), a.PrintWarnings())
	var rows [][]string
	for _, s := range a.Config.SkillLibrary().List(ctx) {
		rows = append(rows, []string{s.Name, "[" + string(s.Source) + "]", s.Dir + "/", terminal.Clip(s.Description, descriptionShown)})
	}
	if len(rows) == 0 {
		a.Stdout.Printf("There are no skills. Start one with: architect skill create NAME\n")
	}
	a.Stdout.Table(rows)
	return nil
}

func (a *app) createSkill(_ context.Context, ws *workspace.Workspace, name string) error {
	file, err := skill.Create(ws, name)
	if err == nil {
		a.Stdout.Printf("created %s\n", file)
	}
	return err
}

func (a *app) installSkills(ctx context.Context, ws *workspace.Workspace, source string) error {
	skills, err := skill.Install(ctx, ws, source)
	for _, s := range skills {
		a.Stdout.Printf("installed %s in %s\n", s.Name, s.Dir)
	}
	return err
}

func (a *app) removeSkill(_ context.Context, ws *workspace.Workspace, name string) error {
	dir, err := skill.Remove(ws, name)
	if err == nil {
		a.Stdout.Printf("removed %s\n", dir)
	}
	return err
}
