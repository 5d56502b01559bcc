// Package eval checks an agent's work before the run is allowed to succeed.
//
//	tests := eval.Gate{Name: "tests", Check: sh.Check("go test ./...", 2*time.Minute)}
//	a, err := architect.New(model, architect.WithWorkspace("."), architect.WithMiddleware(eval.Gates(tests)))
//
// There are three kinds of check. [Gates] runs your functions or commands. [Judge] asks a model whether the task was
// done. [Schema] requires the answer to be JSON of a given shape.
//
// Each one is middleware around the loop, so it runs when the model says that it has finished. If the check fails, the
// model is told why and tries again. After a limited number of tries, the run ends with [agent.ErrCheckFailed].
package eval
