// Package schedule stores tasks that repeat, and calls your function when one is due.
//
//	tasks := schedule.NewFile("schedule.json")
//	_, err := tasks.Add(schedule.Task{Prompt: "check for outdated dependencies", Every: "24h"})
//	if err != nil {
//		return err
//	}
//	err = tasks.RunDue(ctx, func(ctx context.Context, task schedule.Task) schedule.Outcome {
//		session, _ := architect.Ask(ctx, a, task.Prompt)
//		return schedule.Outcome{SessionID: session.ID(), Status: string(session.Outcome().Status)}
//	})
//
// The package has no timer: call [File.RunDue] as often as you like, for example once a minute. A task that missed
// several of its times runs only once.
//
// Several processes may share one file. Only one of them runs a task when it is due, and if that process dies, the task
// waits for its next time. Two runs of one task never overlap.
package schedule
