package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/mod/semver"
)

const (
	modulePath    = "github.com/architect-sdk/architect"
	proxyTimeout  = 30 * time.Second
	maxVersionLog = 1 << 20
)

func (a *app) updateCommand() *cli.Command {
	return &cli.Command{
		Name: "update", Usage: "Install the newest release, through your Go module proxy",
		Flags:  []cli.Flag{switchFlag("check", "only say whether there is one"), switchFlag("beta", "take pre-releases too")},
		Action: a.action(a.update),
	}
}

func (a *app) update(ctx context.Context, cmd *cli.Command) error {
	versions, err := publishedVersions(ctx)
	if err != nil {
		return fmt.Errorf("ask for releases: %w", err)
	}
	beta := cmd.Bool("beta") || a.Config.Run.Beta
	versions = slices.DeleteFunc(versions, func(v string) bool { return !semver.IsValid(v) || !beta && semver.Prerelease(v) != "" })
	if len(versions) == 0 {
		return fmt.Errorf("the module proxy lists no release of %s", modulePath)
	}
	newest, current := slices.MaxFunc(versions, semver.Compare), currentVersion()
	if semver.Compare(newest, current) <= 0 {
		a.Stdout.Printf("architect %s is up to date\n", current)
		return nil
	}
	a.Stdout.Printf("architect %s is available, and this is %s\n", newest, current)
	if cmd.Bool("check") {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	install := exec.CommandContext(ctx, "go", "install", modulePath+"/cmd/architect@"+newest)
	install.Env, install.Stderr = append(os.Environ(), "GOBIN="+filepath.Dir(self)), a.Stderr
	if err := install.Run(); err != nil {
		return fmt.Errorf("go install: %w (without Go, take the release's archive)", err)
	}
	a.Stdout.Printf("installed in %s\n", filepath.Dir(self))
	return nil
}

// publishedVersions asks the first proxy that the user's Go setup names.
func publishedVersions(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, proxyTimeout)
	defer cancel()
	proxies := os.Getenv("GOPROXY")
	if proxies == "" {
		out, err := exec.CommandContext(ctx, "go", "env", "GOPROXY").Output()
		if err != nil {
			return nil, fmt.Errorf("set GOPROXY, or install Go: %w", err)
		}
		proxies = strings.TrimSpace(string(out))
	}
	proxy, _, _ := strings.Cut(strings.ReplaceAll(proxies, "|", ","), ",")
	if !strings.HasPrefix(proxy, "http") {
		return nil, fmt.Errorf("GOPROXY starts with %s, which is not a proxy's URL", cmp.Or(proxy, "nothing"))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(proxy, "/")+"/"+modulePath+"/@v/list", nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the module proxy answered %s for %s", response.Status, modulePath)
	}
	list, err := io.ReadAll(io.LimitReader(response.Body, maxVersionLog))
	return strings.Fields(string(list)), err
}
