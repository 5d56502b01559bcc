// Package memory lets an agent keep notes from one run to the next.
//
//	notes := memory.New(memory.File())
//	a, err := architect.New(model, architect.WithWorkspace("."), architect.WithMemory(notes))
//
// A note is saved when the model calls the remember tool and, with [WithDetection], when the user corrects it with a
// sentence such as "No, use const". The newest notes are added to the prompt of each later run.
//
// [File] keeps the notes in the workspace. To keep them somewhere else, implement [Store].
package memory
