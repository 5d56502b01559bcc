// Package awsauth signs requests to Bedrock with the credentials in the environment.
package awsauth

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

// Use has the client sign with Signature Version 4, unless it has a key or a token function.
// The variables are read for each request, so a program can renew them.
func Use(client *wire.Client) {
	if client.HasCredential() || client.Headers.Get("Authorization") != "" {
		return
	}
	service := "bedrock-mantle"
	if strings.Contains(client.BaseURL, "bedrock-runtime") {
		service = "bedrock"
	}
	client.KeyOrigin = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	client.Sign = func(ctx context.Context, request *http.Request, body []byte) error {
		identity := credentials.Credentials{
			AccessKeyID: wire.Env("AWS_ACCESS_KEY_ID"), SecretAccessKey: wire.Env("AWS_SECRET_ACCESS_KEY"), SessionToken: wire.Env("AWS_SESSION_TOKEN"),
		}
		client.Hide(ctx, identity.AccessKeyID, identity.SecretAccessKey, identity.SessionToken)
		hash := sha256.Sum256(body)
		input := &sigv4.SignRequestInput{Request: request, PayloadHash: hash[:], Credentials: identity, Service: service, Region: client.Region}
		if err := sigv4.New().SignRequest(input); err != nil {
			return client.Fail(provider.ErrAuth, "sign the request: "+err.Error())
		}
		return nil
	}
}
