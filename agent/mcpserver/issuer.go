package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
)

const issuerTimeout = 10 * time.Second

// discover returns a check of the issuer's signature, name and expiry. An issuer may describe itself as OpenID Connect
// does or as RFC 8414 does.
func discover(ctx context.Context, issuer string) (*oidc.IDTokenVerifier, error) {
	client := &http.Client{Timeout: issuerTimeout}
	base := strings.TrimSuffix(issuer, "/")
	plain, _ := url.Parse(base) // validated
	plain.Path = "/.well-known/oauth-authorization-server" + plain.Path

	var faults []error
	for _, address := range []string{base + "/.well-known/openid-configuration", plain.String()} {
		keys, err := keysURL(ctx, client, address, issuer)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", address, err))
			continue
		}
		return oidc.NewVerifier(issuer, oidc.NewRemoteKeySet(oidc.ClientContext(ctx, client), keys), &oidc.Config{
			SkipClientIDCheck: true, // the audience has more than one spelling, and is checked later
			// Issuers list only how they sign ID tokens. These are all the public-key algorithms.
			SupportedSigningAlgs: []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.EdDSA},
		}), nil
	}
	return nil, fmt.Errorf("read the configuration of the issuer: %w", errors.Join(faults...))
}

func keysURL(ctx context.Context, client *http.Client, address, issuer string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", errors.Unwrap(err) // without the address
	}
	defer response.Body.Close()
	var metadata struct {
		Issuer string `json:"issuer"`
		Keys   string `json:"jwks_uri"`
	}
	switch err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&metadata); {
	case response.StatusCode != http.StatusOK:
		return "", errors.New(response.Status)
	case err != nil || metadata.Keys == "":
		return "", errors.New("it is not JSON with a jwks_uri")
	case metadata.Issuer != issuer:
		return "", fmt.Errorf("it names the issuer %q, not %q", metadata.Issuer, issuer)
	}
	return metadata.Keys, nil
}
