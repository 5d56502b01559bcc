package gateway_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/matryer/is"
)

// Python's clients, for one, send the whole body before they read.
func TestARefusalReachesAClientThatIsStillSending(t *testing.T) {
	is, server, body := is.New(t), serve(t, nil), strings.Repeat("x", 20<<20)
	for host, want := range map[string]int{"localhost": http.StatusRequestEntityTooLarge, "elsewhere.test": http.StatusForbidden} {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		is.NoErr(err)
		defer conn.Close()
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", chatPath, host, len(body), body)
		is.NoErr(err)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		is.NoErr(err)
		defer response.Body.Close()
		is.Equal(read(t, response).status, want)
	}
}
