package schedule_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/architect-sdk/architect/agent/schedule"
)

func Example() {
	dir, err := os.MkdirTemp("", "schedule")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	tasks := schedule.NewFile(filepath.Join(dir, "schedules.json"))
	task, err := tasks.Add(schedule.Task{Prompt: "review the day's commits", Cron: "0 18 * * 1-5"})
	if err != nil {
		log.Fatal(err)
	}

	// A service calls tasks.RunDue on a ticker. Run does not wait for the evening.
	err = tasks.Run(context.Background(), task.ID, func(_ context.Context, task schedule.Task) schedule.Outcome {
		fmt.Println(task.Prompt)
		return schedule.Outcome{Status: "success"}
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: review the day's commits
}
