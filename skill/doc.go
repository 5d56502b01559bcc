// Package skill gives an agent the knowledge that a project has written down for it.
//
// [Instructions] are files such as AGENTS.md, which are always in the prompt. A [Library] holds the rest: skills in the
// Agent Skills format, rules for certain files, and saved prompts. The model gets their text only when it needs it,
// which keeps requests small.
//
// architect.WithWorkspace loads all of these from the project. To add skills from a folder of your own:
//
//	library := skill.New(skill.WithHome("/srv/skills"))
//	a, err := architect.New(model, architect.WithWorkspace("."), architect.WithSkills(library))
package skill
