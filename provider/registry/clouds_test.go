package registry_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/provider/registry"
)

// setEnv leaves only the given variables of the clouds set. The credentials file is always named, even if it does not
// exist, because Google's library would otherwise go on to look for a metadata server.
func setEnv(t *testing.T, assignments string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for _, prefix := range []string{"AWS_", "AZURE_", "GOOGLE_", "GEMINI_", "OLLAMA_", "CLOUD_ML_", "ANTHROPIC_"} {
			if strings.HasPrefix(name, prefix) {
				t.Setenv(name, "")
			}
		}
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "missing.json"))
	for assignment := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		t.Setenv(name, value)
	}
}

func TestVariablesSayWhereToGo(t *testing.T) {
	const azure, aws, google = "AZURE_OPENAI_API_KEY=k AZURE_OPENAI_ENDPOINT=", "AWS_BEARER_TOKEN_BEDROCK=k AWS_REGION=eu-west-1", "GOOGLE_OAUTH_ACCESS_TOKEN=k GOOGLE_CLOUD_PROJECT=p"
	for _, c := range [][3]string{
		{"azure/d", azure + "https://r.openai.azure.com/", "https://r.openai.azure.com/openai/v1/responses k"},
		{"azure/d", azure + "https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=1", "https://r.openai.azure.com/openai/v1/responses k"},
		{"bedrock/anthropic.claude-sonnet-5", aws, "https://bedrock-mantle.eu-west-1.api.aws/anthropic/v1/messages Bearer k"},
		{"bedrock/eu.anthropic.claude-sonnet-5", aws, "https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic/v1/messages Bearer k"},
		{"vertex/gemini-x", google, "https://aiplatform.googleapis.com/v1beta1/projects/p/locations/global/publishers/google/models/gemini-x:streamGenerateContent?alt=sse Bearer k"},
		{"vertex/claude-x@1", google + " CLOUD_ML_REGION=us-east5", "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/anthropic/models/claude-x@1:streamRawPredict Bearer k"},
		{"gemini/m", "GOOGLE_API_KEY=k", "https://generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent?alt=sse k"},
		{"ollama/m", "OLLAMA_HOST=0.0.0.0", "http://localhost:11434/api/chat"},
		{"ollama/m", "OLLAMA_HOST=:8000", "http://localhost:8000/api/chat"},
		{"ollama/m", "OLLAMA_HOST=[::1]", "http://[::1]:11434/api/chat"},
		{"ollama/m", "OLLAMA_HOST=https://box.test/", "https://box.test/api/chat"},
	} {
		t.Run(c[0], func(t *testing.T) {
			setEnv(t, c[1])
			f := &fake{}
			p, err := registry.New(c[0], f.client())
			is.New(t).NoErr(err)
			wiretest.Ask(t, p)
			r := f.requests[0]
			is.New(t).Equal(strings.TrimSpace(r.URL.String()+" "+r.Header.Get("Authorization")+r.Header.Get("Api-Key")+r.Header.Get("X-Goog-Api-Key")), c[2])
		})
	}
}

func TestAMissingSettingIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"azure/d", "AZURE_OPENAI_API_KEY=k", "AZURE_OPENAI_ENDPOINT"},
		{"azure/d", "AZURE_OPENAI_ENDPOINT=https://r.test", "AZURE_OPENAI_API_KEY"},
		{"bedrock/m", "AWS_BEARER_TOKEN_BEDROCK=k", "AWS_REGION"},
		{"bedrock/m", "AWS_REGION=us-east-1", "AWS_SECRET_ACCESS_KEY"},
		{"vertex/m", "GOOGLE_OAUTH_ACCESS_TOKEN=k", "GOOGLE_CLOUD_PROJECT"},
		{"vertex/m", "GOOGLE_CLOUD_PROJECT=p", "gcloud auth"},
	} {
		t.Run(c[2], func(t *testing.T) {
			setEnv(t, c[1])
			f := &fake{}
			p, err := registry.New(c[0], f.client())
			if err == nil {
				_, err = p.Generate(t.Context(), wiretest.Request())
			}
			is.New(t).True(err != nil && strings.Contains(err.Error(), c[2]) && len(f.requests) == 0)
		})
	}
}

func TestNoCloudCredentialIsShown(t *testing.T) {
	file := filepath.Join(t.TempDir(), "user.json")
	is.New(t).NoErr(os.WriteFile(file, []byte(`{"type":"authorized_user","client_id":"c","client_secret":"hidden-client","refresh_token":"hidden-refresh",
		"token_uri":"https://login.test/token","quota_project_id":"billed"}`), 0o600))
	token := provider.WithToken(func(context.Context) (string, error) { return "hidden-token\n", nil })
	for _, c := range []struct {
		model, env, origin, header, want string
		options                          []provider.Option
	}{
		{"azure/d", "AZURE_OPENAI_ENDPOINT=https://r.test AZURE_OPENAI_API_KEY=unused", "the token function", "Authorization", "Bearer hidden-token", []provider.Option{token}},
		{"bedrock/m", "AWS_REGION=us-east-1 AWS_ACCESS_KEY_ID=hidden-id AWS_SECRET_ACCESS_KEY=hidden-secret AWS_SESSION_TOKEN=hidden-token",
			"AWS_ACCESS_KEY_ID", "Authorization", "/us-east-1/bedrock-mantle/aws4_request", nil},
		{"vertex/m", "", "GOOGLE_APPLICATION_CREDENTIALS", "X-Goog-User-Project", "billed", nil},
	} {
		t.Run(c.model, func(t *testing.T) {
			is, ctx := is.New(t), redact.With(t.Context(), nil)
			setEnv(t, c.env)
			t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
			f := &fake{reply: func(r *http.Request, _ string) (int, string) {
				if strings.HasSuffix(r.URL.Path, "/token") {
					return 200, `{"access_token":"hidden-token","token_type":"Bearer","expires_in":3600}`
				}
				return 401, "rejected " + r.Header.Get("Authorization") + " " + r.Header.Get("X-Amz-Security-Token")
			}}
			p, err := registry.New(c.model, append(c.options, f.client())...)
			is.NoErr(err)
			_, err = p.Generate(ctx, wiretest.Request())
			is.True(errors.Is(err, provider.ErrAuth) && strings.Contains(err.Error(), c.origin) && !strings.Contains(err.Error(), "hidden-"))
			is.True(strings.Contains(f.requests[len(f.requests)-1].Header.Get(c.header), c.want))
			is.True(!strings.Contains(redact.From(ctx).Mask("hidden-token"), "hidden-"))
		})
	}
}
