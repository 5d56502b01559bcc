package wire

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
)

// locate completes the base URL, the region and the project from the variables that the vendor's own tools read.
func (c *Client) locate(vendor Vendor) (err error) {
	c.BaseURL = strings.TrimRight(c.BaseURL, "/")
	switch vendor {
	case Ollama:
		c.BaseURL = strings.TrimSuffix(cmp.Or(c.BaseURL, ollamaHost(), vendor.BaseURL), "/v1") // the address that other tools ask for
	case Azure:
		err = c.locateAzure()
	case Bedrock:
		err = c.locateBedrock()
	case Vertex:
		c.locateVertex()
	default:
		c.BaseURL = cmp.Or(c.BaseURL, vendor.BaseURL)
	}
	if err != nil {
		return err
	}
	// A region becomes part of the host's name, so it must not be able to name another host.
	if strings.ContainsFunc(c.Region, func(r rune) bool { return r == '_' || portable(r) != r }) {
		return fmt.Errorf("%q is not the name of a region", c.Region)
	}
	base, err := url.Parse(c.BaseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return errors.New("the base URL must look like " + vendor.BaseURL)
	}
	c.base = base
	return nil
}

// Env returns the value of the first of these variables that is set.
func Env(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return value
		}
	}
	return ""
}

// ollamaHost reads OLLAMA_HOST, which may lack its scheme, host or port, and may be the server's address to listen on.
func ollamaHost() string {
	address := strings.TrimRight(strings.Trim(Env("OLLAMA_HOST"), `"'`), "/")
	if address == "" || strings.Contains(address, "://") {
		return strings.Replace(address, "://0.0.0.0", "://localhost", 1)
	}
	address, path, _ := strings.Cut(address, "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), "11434"
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return strings.TrimSuffix("http://"+net.JoinHostPort(host, port)+"/"+path, "/")
}

func (c *Client) locateAzure() error {
	address := cmp.Or(c.BaseURL, Env("AZURE_OPENAI_ENDPOINT"))
	if address == "" {
		return errors.New("set AZURE_OPENAI_ENDPOINT, or the base URL, to an address such as " + Azure.BaseURL)
	}
	c.BaseURL = address
	if base, err := url.Parse(address); err == nil { // locate reports one that is not a URL
		// The portal shows whole addresses such as /openai/deployments/NAME/chat/completions?api-version=2025-01-01.
		prefix, _, _ := strings.Cut(base.Path+"/", "/openai/")
		base.Path = strings.TrimSuffix(strings.TrimRight(prefix, "/"), "/v1") + "/openai/v1"
		query := base.Query()
		query.Del("api-version")
		base.RawQuery = query.Encode()
		c.BaseURL = base.String()
	}
	return nil
}

func (c *Client) locateBedrock() error {
	c.Region = cmp.Or(c.Region, regionInHost(c.BaseURL), Env("AWS_REGION", "AWS_DEFAULT_REGION"))
	switch {
	case c.BaseURL != "":
	case c.Region == "":
		return errors.New("set AWS_REGION to a region such as us-east-1")
	case strings.Contains(c.Model.Name, ".anthropic."): // a cross-region profile, which only this endpoint serves
		c.BaseURL = "https://bedrock-runtime." + c.Region + ".amazonaws.com"
	default:
		c.BaseURL = "https://bedrock-mantle." + c.Region + ".api.aws"
	}
	c.BaseURL = strings.TrimSuffix(strings.TrimSuffix(c.BaseURL, "/v1"), "/anthropic") + "/anthropic"
	return nil
}

// regionInHost returns the region of an address such as https://bedrock-runtime.eu-west-1.amazonaws.com, or "".
func regionInHost(address string) string {
	_, rest, _ := strings.Cut(address, "://bedrock-")
	if labels := strings.Split(rest, "."); len(labels) > 3 && (labels[2] == "amazonaws" || labels[2] == "api") {
		return labels[1]
	}
	return ""
}

func (c *Client) locateVertex() {
	c.Region = cmp.Or(c.Region, Env("GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"), "global")
	c.Project = cmp.Or(c.Project, Env("GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"))
	switch {
	case c.BaseURL != "":
		c.BaseURL = strings.TrimSuffix(strings.TrimSuffix(c.BaseURL, "/v1"), "/v1beta1")
	case c.Region == "global":
		c.BaseURL = Vertex.BaseURL
	case c.Region == "us", c.Region == "eu":
		c.BaseURL = "https://aiplatform." + c.Region + ".rep.googleapis.com"
	default:
		c.BaseURL = "https://" + c.Region + "-aiplatform.googleapis.com"
	}
}
