package git

import (
	"context"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// Forms says how git would store each of the files, which are named from the top. If git fails, that is as they are.
func (r Repository) Forms(ctx context.Context, names []string) []host.Form {
	forms := make([]host.Form, len(names))
	asked := []string{"text", "eol", "filter", "working-tree-encoding", "ident"}
	listing, err := Text(ctx, r.Top, strings.Join(names, "\x00"), slices.Concat([]string{"check-attr", "-z", "--stdin"}, asked)...)
	fields := strings.Split(listing, "\x00") // a path, an attribute and its value, for each pair
	if err != nil || len(fields) < 3*len(asked)*len(names) {
		return forms
	}
	config, _ := allSettings(ctx, r.Top) // with none, no filter is defined
	autoCRLF := config.IsOn("core.autocrlf") || config.Value("core.autocrlf") == "input"
	var guessed []string
	for i, name := range names {
		value := func(n int) string { return fields[3*(i*len(asked)+n)+2] }
		given := func(n int) bool { return value(n) != "unspecified" && value(n) != "unset" }
		text, driver := value(0), "filter."+value(2)
		switch {
		case config.Value(driver+".clean")+config.Value(driver+".process") != "", given(3), given(4):
			forms[i] = host.Filtered
		case text == "set", text == "unspecified" && given(1):
			forms[i] = host.Normalized
		case text == "auto", text == "unspecified" && autoCRLF:
			forms[i] = host.Normalized
			guessed = append(guessed, name)
		}
	}
	for _, name := range r.storedWithCR(ctx, guessed) {
		forms[slices.Index(names, name)] = host.AsIs
	}
	return forms
}

// storedWithCR returns those of the files that the index has with CRLF, or as binary. Where git only guesses that a
// file is text, it leaves these as they are.
func (r Repository) storedWithCR(ctx context.Context, names []string) (found []string) {
	const most = 200 // on one command line
	for some := range slices.Chunk(names, most) {
		output, _ := Run(ctx, r.Top, host.Git{Args: append([]string{"ls-files", "-z", "--eol", "--"}, some...), Env: []string{"GIT_LITERAL_PATHSPECS=1"}})
		for entry := range strings.SplitSeq(string(output.Data), "\x00") {
			ends, name, _ := strings.Cut(entry, "\t")
			if !strings.HasPrefix(ends, "i/lf") && !strings.HasPrefix(ends, "i/none") && slices.Contains(some, name) {
				found = append(found, name)
			}
		}
	}
	return found
}
