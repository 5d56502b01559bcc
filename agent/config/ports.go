package config

import (
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/tool/shell"
)

// forwarding returns nil if no port is to be forwarded. Attempts would all ask for the same ones.
func (c *Config) forwarding(front FrontEnd) *shell.Forwarding {
	if front.ShowPort == nil || !c.Commands.ForwardPorts || c.Run.Attempts > 1 {
		return nil
	}
	return &shell.Forwarding{Except: c.namedPorts(), Tell: front.ShowPort}
}

// namedPorts returns the port of each server that this program may talk to. A job in its place would get its key.
// The addresses of web.allow_hosts get no key, and are often meant for a job.
func (c *Config) namedPorts() (ports []int) {
	addresses := []string{c.LLM.APIBase, c.Evaluation.APIBase, c.Web.SearchURL}
	for _, fallback := range c.LLM.Fallbacks.List {
		addresses = append(addresses, fallback.APIBase)
	}
	for _, role := range c.Agents {
		addresses = append(addresses, role.APIBase)
	}
	for _, vendor := range registry.Vendors() {
		addresses = append(addresses, vendor.BaseURL)
	}
	servers, _ := c.MCPServers() // a fault in these stops the agent from being made
	var lines []string
	for _, server := range servers {
		addresses = append(addresses, server.URL)
		lines = slices.AppendSeq(append(lines, server.Args...), maps.Values(server.Env))
	}
	for _, hooks := range c.Hooks.all() {
		for _, h := range hooks {
			lines = append(lines, h.Command)
		}
	}
	addresses = append(addresses, regexp.MustCompile(`(localhost|127\.0\.0\.1|0\.0\.0\.0):\d+`).FindAllString(strings.Join(lines, " "), -1)...)
	for _, server := range c.MCP.Servers {
		addresses, ports = append(addresses, server.URL), append(ports, server.OAuth.CallbackPort)
	}
	serverVariable := regexp.MustCompile(`(?i)^(https?|all)_proxy$|^OLLAMA_HOST$|_(BASE_URL|API_BASE|ENDPOINT)$`)
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); serverVariable.MatchString(name) {
			addresses = append(addresses, value)
		}
	}
	for _, address := range append(addresses, c.Commands.Network.Hosts...) {
		ports = append(ports, portOf(address))
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// portOf returns the port that an address names, with or without a scheme, or 0.
func portOf(address string) int {
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	at, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return 0
	}
	if port, err := strconv.Atoi(at.Port()); err == nil {
		return port
	}
	return map[string]int{"http": 80, "https": 443}[at.Scheme]
}
