// Package web has two tools for the public internet: [Search] finds pages, and [Fetch] reads one.
//
//	a, err := architect.New(model, architect.WithTools(web.Search(), web.Fetch()))
//
// They refuse to connect to this machine, to private networks and to cloud metadata services, unless [WithAllowHosts]
// lists the host. They check the address that they really connect to, so a redirect or a changed DNS record does not
// get around the rule.
//
// They use the proxy that the environment names. See [WithProxy].
package web
