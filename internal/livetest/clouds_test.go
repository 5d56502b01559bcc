package livetest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/tool"
)

type captured struct {
	*http.Request
	body []byte
}

func TestCloudRequestsMatchTheVendorsSDKs(t *testing.T) {
	python := need(t, "LIVE_PYTHON")
	aws := map[string]string{"AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": "AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY": "made-up-secret", "AWS_SESSION_TOKEN": "made-up-session"}
	google := map[string]string{"GOOGLE_CLOUD_PROJECT": "my-project", "GOOGLE_CLOUD_LOCATION": "europe-west1", "GOOGLE_OAUTH_ACCESS_TOKEN": key}
	for name, c := range map[string]struct {
		cloud, model string
		env          map[string]string
	}{
		"azure":          {"azure", "gpt-4.1", map[string]string{"AZURE_OPENAI_API_KEY": key}},
		"bedrock key":    {"bedrock", "anthropic.claude-sonnet-5", map[string]string{"AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": key}},
		"bedrock signed": {"bedrock", "anthropic.claude-sonnet-5", aws},
		"vertex claude":  {"vertex", "claude-haiku-4-5@20251001", google},
		"vertex gemini":  {"vertex", "gemini-3.8-flash", google},
	} {
		t.Run(name, func(t *testing.T) {
			is, requests := is.New(t), make(chan captured, 2)
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				requests <- captured{r, body}
			}))
			defer server.Close()
			t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "")
			env := []string{"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "NO_GCE_CHECK=true"}
			for variable, value := range c.env {
				t.Setenv(variable, value)
				env = append(env, variable+"="+value)
			}
			sdk := func(cloud string, stdin []byte) string {
				cmd := exec.CommandContext(t.Context(), python, "testdata/sdks.py", cloud, server.URL, c.model)
				cmd.Env, cmd.Stdin = env, bytes.NewReader(stdin)
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				return strings.TrimSpace(string(out))
			}

			p, err := registry.New(c.cloud+"/"+c.model, provider.WithBaseURL(server.URL), provider.WithPromptCaching(false))
			is.NoErr(err)
			_, _ = p.Generate(t.Context(), &provider.Request{ // the server's reply is empty
				System: "Be brief.", Messages: []provider.Message{provider.UserText("Hi.")}, MaxTokens: 100,
				Tools: []tool.Spec{{Name: "read", Description: "Read."}}, ToolChoice: provider.AnyTool,
			})
			sdk(c.cloud, nil)
			is.Equal(len(requests), 2)
			ours, theirs := <-requests, <-requests
			is.Equal(essentials(t, ours), essentials(t, theirs))
			if signed := signature.FindStringSubmatch(ours.Header.Get("Authorization")); signed != nil {
				headers := map[string]string{"host": ours.Host}
				for name := range strings.SplitSeq(strings.Replace(signed[1], "host;", "", 1), ";") {
					headers[name] = ours.Header.Get(name)
				}
				sent, err := json.Marshal(map[string]any{"URI": ours.RequestURI, "Signed": headers, "Body": string(ours.body)})
				is.NoErr(err)
				is.Equal(signed[2], sdk("verify", sent))
			}
		})
	}
}

var (
	signature = regexp.MustCompile(`SignedHeaders=(.+), Signature=(\w+)`)
	scopeDate = regexp.MustCompile(`/\d{8}/`)
)

// essentials returns what must agree: the address, the credentials without a signature's own figures, and the body.
func essentials(t *testing.T, r captured) string {
	query := r.URL.Query()
	query.Del("api-version") // Azure's v1 API needs none, but its SDK's client class does
	text := r.Method + " " + r.URL.Path + "?" + query.Encode() + "\n"
	for _, name := range []string{"Authorization", "Api-Key", "X-Api-Key", "X-Amz-Security-Token", "Anthropic-Version", "Anthropic-Beta", "Content-Type"} {
		text += name + ": " + scopeDate.ReplaceAllString(signature.ReplaceAllString(r.Header.Get(name), ""), "/") + "\n"
	}
	// Google's API takes a field in either spelling, and its SDK uses both.
	var body any
	is.New(t).NoErr(json.Unmarshal(bytes.ReplaceAll(r.body, []byte("parameters_json_schema"), []byte("parametersJsonSchema")), &body))
	sorted, _ := json.Marshal(body)
	return text + string(sorted)
}
