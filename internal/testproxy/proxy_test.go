package testproxy_test

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rowdelta/rowdelta/internal/testproxy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// exchange sends a message through a proxy to a server that echoes it.
func exchange(t *testing.T, options testproxy.Options, message string) (heard, answer string) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(err)
	defer func() { _ = listener.Close() }()
	received := make(chan string)
	go func() {
		var text strings.Builder
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(io.MultiWriter(&text, conn), conn)
			_ = conn.Close()
		}
		received <- text.String()
	}()
	proxy, err := testproxy.Start(listener.Addr().String(), options)
	must(err)
	client, err := new(net.Dialer).DialContext(t.Context(), "tcp", proxy.Address)
	must(err)
	defer func() { _ = client.Close() }()
	go func() { _, _ = io.WriteString(client, message) }()
	echo, _ := io.ReadAll(io.LimitReader(client, int64(len(message))))
	proxy.Close()
	return <-received, string(echo)
}

func TestCuts(t *testing.T) {
	const request = "Q\x00\x00\x00\x0bCOMMIT\x00"
	for name, c := range map[string]struct {
		cut           testproxy.Cutter
		heard, answer string
	}{
		"none":           {nil, request, request},
		"in the answer":  {testproxy.AfterBytes(14), request, request[:2]},
		"request":        {testproxy.LoseRequest("COMMIT"), "", ""},
		"answer":         {testproxy.LoseAnswer("COMMIT"), request, ""},
		"other requests": {testproxy.LoseRequest("MIT"), request, request},
	} {
		if heard, answer := exchange(t, testproxy.Options{Cut: c.cut}, request); heard != c.heard || answer != c.answer {
			t.Errorf("%s: the server heard %q and the client %q, want %q and %q", name, heard, answer, c.heard, c.answer)
		}
	}
}

func TestLatencyLeavesThroughputAlone(t *testing.T) {
	const roundTrip = 400 * time.Millisecond
	message, start := strings.Repeat("x", 8<<20), time.Now()
	_, answer := exchange(t, testproxy.Options{RoundTrip: roundTrip}, message)
	// A delay per chunk would take over a hundred round trips.
	if took := time.Since(start); answer != message || took < roundTrip || took > 20*roundTrip {
		t.Errorf("%d of %d bytes came back in %s", len(answer), len(message), took)
	}
}
