package setup

import (
	"maps"
	"strings"

	"github.com/joho/godotenv"

	"github.com/architect-sdk/architect/internal/textfile"
)

// readProjectEnv returns the variables of a project's own .env, which may be in any format.
// A line that is not NAME=value does not hide the others.
func readProjectEnv(path string) map[string]string {
	source, _ := textfile.Decode(textfile.ReadStart(path, textfile.MaxSize)) // it replaces what it cannot decode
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
