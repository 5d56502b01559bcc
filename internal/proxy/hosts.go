package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Registries is the entry that stands for the usual package registries.
const Registries = "registries"

const registries = `proxy.golang.org sum.golang.org pypi.org files.pythonhosted.org registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com
	crates.io index.crates.io static.crates.io repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org
	services.gradle.org rubygems.org index.rubygems.org api.nuget.org repo.packagist.org`

// Hosts is a list of the hosts that may be reached.
type Hosts []entry

type entry struct {
	host string // in lower case; "*.domain" stands for every name below the domain
	port string // "" for any
}

// ParseHosts reads entries of the forms host, host:port and *.domain, and the word [Registries].
func ParseHosts(list ...string) (hosts Hosts, err error) {
	for _, text := range list {
		text = strings.ToLower(strings.TrimSpace(text))
		if text == Registries {
			for host := range strings.FieldsSeq(registries) {
				hosts = append(hosts, entry{host: host})
			}
			continue
		}
		e := entry{host: strings.Trim(text, "[]")}
		valid := true
		if host, port, err := net.SplitHostPort(text); err == nil {
			number, err := strconv.ParseUint(port, 10, 16)
			e, valid = entry{host, strconv.FormatUint(number, 10)}, err == nil && number > 0
		}
		e.host = canonical(e.host)
		if _, err := netip.ParseAddr(e.host); !valid || err != nil && !isName(strings.TrimPrefix(e.host, "*.")) {
			return nil, fmt.Errorf("%q is not a host: write example.com, example.com:8080, *.example.com or %s", text, Registries)
		}
		hosts = append(hosts, e)
	}
	return hosts, nil
}

func isName(host string) bool {
	return !slices.Contains(strings.Split(host, "."), "") && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// canonical gives one spelling to each name and address.
func canonical(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

func (hosts Hosts) lists(host, port string) bool {
	_, err := netip.ParseAddr(host)
	named := err != nil && isName(host)
	return slices.ContainsFunc(hosts, func(e entry) bool {
		domain, wildcard := strings.CutPrefix(e.host, "*")
		return (e.port == "" || e.port == port) && (e.host == host || wildcard && named && strings.HasSuffix(host, domain))
	})
}

// Loopback returns the entries that name a port on this machine's loopback, each as the host by its port.
// Clients do not send such requests to a proxy.
func (hosts Hosts) Loopback() map[uint16]string {
	ports := map[uint16]string{}
	for _, e := range hosts {
		if port, err := strconv.ParseUint(e.port, 10, 16); err == nil && (e.host == "localhost" || e.host == "127.0.0.1") {
			ports[uint16(port)] = e.host
		}
	}
	return ports
}

// AnyName lists every host that has a name. Like any entry with a name, that allows no private address.
func AnyName() Hosts { return Hosts{{host: "*"}} }
