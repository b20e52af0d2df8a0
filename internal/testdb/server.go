package testdb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const startTime = time.Minute

// A recipe is how to start an engine's server.
type recipe struct {
	// account runs the server if the tests are root's.
	account string
	address string // a format for the port
	// crash ends the server and its children without any tidying up.
	crash os.Signal
	// setUp and serve return command lines.
	setUp func(data string) []string
	serve func(data string, port int) []string
}

var postgresRecipe = recipe{
	account: "postgres", crash: syscall.SIGQUIT, address: "postgres://postgres@127.0.0.1:%d/postgres",
	setUp: func(data string) []string {
		return []string{"initdb", "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"}
	},
	serve: func(data string, port int) []string {
		return []string{"postgres", "-D", data, "-p", fmt.Sprint(port), "-h", "127.0.0.1", "-k", "", "-F"}
	},
}

var mariaDBRecipe = recipe{
	account: "mysql", crash: os.Kill, address: "mysql://root@127.0.0.1:%d/test",
	setUp: func(data string) []string {
		return []string{"mariadb-install-db", "--no-defaults", "--datadir=" + data, "--auth-root-authentication-method=normal"}
	},
	serve: func(data string, port int) []string {
		return []string{
			"mariadbd", "--no-defaults", "--datadir=" + data, "--socket=" + filepath.Join(data, "socket"),
			"--bind-address=127.0.0.1", fmt.Sprint("--port=", port), "--character-set-server=utf8mb4",
			"--innodb-flush-log-at-trx-commit=2", // A commit outlives the server's process, which is all that tests kill.
		}
	},
}

// A Server is a throwaway server on loopback.
type Server struct {
	Address string
	engine  *Engine
	dir     string
	port    int
	process *exec.Cmd
}

// Start starts a server from the installed programs. The caller must Remove it.
func (e *Engine) Start() (_ *Server, err error) {
	if e.recipe == nil {
		return nil, errors.New("no such server can be started here")
	}
	s := &Server{engine: e}
	if s.port, err = FreePort(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "rowdelta-"+e.Name); err != nil {
		return nil, err
	}
	s.Address = fmt.Sprintf(e.recipe.address, s.port)
	if err = s.setUp(); err == nil {
		err = s.Serve()
	}
	if err != nil {
		s.Remove()
		return nil, err
	}
	return s, nil
}

// FreePort returns a loopback port that nobody is listening on.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *Server) data() string { return filepath.Join(s.dir, "data") }

func (s *Server) setUp() error {
	command, err := s.command(s.engine.recipe.setUp(s.data()))
	if err != nil {
		return err
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s failed: %w: %s", command.Path, err, output)
	}
	return nil
}

// command also looks where Debian keeps server programs.
func (s *Server) command(line []string) (*exec.Cmd, error) {
	places, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + line[0])
	slices.Reverse(places)
	for _, place := range slices.Concat(line[:1], places, []string{"/usr/sbin/" + line[0]}) {
		if path, err := exec.LookPath(place); err == nil {
			command := exec.CommandContext(context.Background(), path, line[1:]...)
			command.Dir = s.dir
			return command, dropRoot(command, s.engine.recipe.account)
		}
	}
	return nil, fmt.Errorf("%s is not installed", line[0])
}

// Serve starts the server's process, again after Kill, and waits until it answers.
func (s *Server) Serve() error {
	command, err := s.command(s.engine.recipe.serve(s.data(), s.port))
	if err != nil {
		return err
	}
	db, err := s.engine.open(s.Address)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	if err := command.Start(); err != nil {
		return err
	}
	s.process = command
	ctx, cancel := context.WithTimeout(context.Background(), startTime)
	defer cancel()
	for err = db.PingContext(ctx); err != nil && ctx.Err() == nil; err = db.PingContext(ctx) {
		time.Sleep(20 * time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("%s did not start: %w", command.Path, err)
	}
	return nil
}

// Kill ends the server at once, as a crash would.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Signal(s.engine.recipe.crash)
		_ = s.process.Wait()
		s.process = nil
	}
}

// Remove ends the server and deletes its data.
func (s *Server) Remove() {
	s.Kill()
	_ = os.RemoveAll(s.dir)
}
