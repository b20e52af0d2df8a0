package mysql

import (
	"crypto/tls"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseURL(t *testing.T) {
	t.Setenv("MYSQL_PWD", "ambient")
	type parts struct{ user, password, network, address, database string }
	for url, want := range map[string]parts{
		"mysql://u:p%2F%40@db.example:1/sales":    {"u", "p/@", "tcp", "db.example:1", "sales"},
		"mariadb://u@[::1]/a%20b":                 {"u", "ambient", "tcp", "[::1]:3306", "a b"},
		"mysql:///d?socket=/s&user=u&password=pw": {"u", "pw", "unix", "/s", "d"},
	} {
		c, err := parseURL(url)
		if err != nil {
			t.Fatal(err)
		}
		if got := (parts{c.User, c.Passwd, c.Net, c.Addr, c.DBName}); got != want || len(c.Params) > 0 {
			t.Errorf("%s: got %v with variables %v", url, got, c.Params)
		}
	}
}

func TestTLSModes(t *testing.T) {
	type demands struct{ offered, required, verified bool }
	for query, want := range map[string]demands{
		"":                         {offered: true},
		"ssl-mode=disabled":        {},
		"ssl_mode=REQUIRED":        {offered: true, required: true},
		"sslmode=verify-ca":        {true, true, true},
		"ssl-mode=VERIFY_IDENTITY": {true, true, true},
	} {
		c, err := parseURL("mysql://db.example/d?" + query)
		if err != nil {
			t.Fatal(err)
		}
		var got demands
		if c.TLS != nil {
			got = demands{true, !c.AllowFallbackToPlaintext, !c.TLS.InsecureSkipVerify || c.TLS.VerifyConnection != nil}
		}
		if got != want {
			t.Errorf("%q: got %+v", query, got)
		}
	}
}

func TestVerifyCAChecksTheSignerOnly(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]bool{"ssl-ca=" + ca: true, "ssl-mode=VERIFY_CA": false, "ssl-mode=VERIFY_IDENTITY&ssl-ca=" + ca: false} {
		c, err := parseURL("mysql://another.invalid/d?" + query)
		if err != nil {
			t.Fatal(err)
		}
		conn, err := (&tls.Dialer{Config: c.TLS}).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
		if err == nil {
			_ = conn.Close()
		}
		if (err == nil) != want {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

func TestBadURLsShowNoPassword(t *testing.T) {
	for _, url := range []string{
		"mysql://u:secret%zz@h/d", "mysql://u:secret/x@h/d", "mysql://u:1/secret@h/d", "mysql://u:1?secret@h/d",
		"mysql://u:1?a=secret@h/d&timeout=soon", "mysql://u:secret@tcp(h:1)/d", "mysql:u:secret@h", "postgres://u:secret@h/d",
		"mysql://u:secret@h/d?ssl-mode=maybe", "mysql://u:secret@h/d?tls=true&ssl-mode=REQUIRED", "mysql://u:secret@h/d?strict=1",
	} {
		if _, err := Open(url); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
