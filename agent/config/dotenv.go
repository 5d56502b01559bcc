package config

import (
	"context"
	"maps"
	"strings"

	"github.com/joho/godotenv"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
)

// readProjectEnv returns the variables of a project's own .env, which may be in any format.
// A line that is not NAME=value does not hide the others.
func readProjectEnv(ctx context.Context, ws *work.Space) map[string]string {
	file, err := ws.LookAt(ctx, ".env", host.Look{KeepLink: true, Want: host.WantData, Reach: host.OwnSettings})
	if err != nil || !file.Stamp.Mode.IsRegular() {
		return nil
	}
	source, _ := textfile.Decode(file.Data[:min(len(file.Data), textfile.MaxSize)]) // it replaces what it cannot decode
	if values, err := godotenv.Unmarshal(source); err == nil {
		return values
	}
	values := map[string]string{}
	for line := range strings.Lines(source) {
		if one, err := godotenv.Unmarshal(line); err == nil {
			maps.Copy(values, one)
		}
	}
	return values
}
