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
//
// A saved prompt that uses $0 counts its arguments from 0, as $ARGUMENTS[0] always does. The key "arguments: [from,
// to]" names them $from and $to. With no placeholder, the arguments follow the text. A skill wins over a prompt of the
// same name, unless it has "user-invocable: false".
package skill
