package tool

import (
	"cmp"
	"encoding/json"
)

// Subject returns the argument that best tells a person what the call is about, such as its command or path, or "".
// It is the model's text: filter it before it reaches a terminal.
func (c Call) Subject() string {
	var args struct{ Command, Text, Pattern, Path, URL, Query, Name, Ref, Task, Note, Action string }
	_ = json.Unmarshal(c.Args, &args) // a field of another type is just not shown
	return cmp.Or(args.Command, args.Text, args.Pattern, args.Path, args.URL, args.Query, args.Name, args.Ref, args.Task, args.Note, args.Action)
}
