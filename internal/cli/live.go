package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// redraw is also how long a run must last before it shows any progress.
const redraw = 150 * time.Millisecond

func (a *app) showsProgress() bool { return !a.quiet && isScreen(os.Stderr) }

// isScreen reports whether the file is a terminal that can move its cursor.
func isScreen(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func wantsColor(f *os.File) bool { return isScreen(f) && os.Getenv("NO_COLOR") == "" }

// liveLines are lines on standard error that are drawn again and again, and leave no trace.
type liveLines struct {
	// lines returns at most that many lines, without control characters.
	lines func(most int) []string

	mu      sync.Mutex
	timer   *time.Timer
	shown   int
	stopped bool
}

func startLiveLines(lines func(most int) []string) *liveLines {
	l := &liveLines{lines: lines}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(redraw, l.draw)
	return l
}

func (l *liveLines) draw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return
	}
	width, height, _ := term.GetSize(int(os.Stderr.Fd()))
	if width == 0 || height == 0 {
		width, height = 80, 24 // Serial lines and some containers do not say.
	}
	// A line that wrapped or scrolled away could not be erased. The terminal's echo of ^C needs room too.
	lines := l.lines(max(height-1, 1))
	for i, line := range lines {
		lines[i] = runewidth.Truncate(line, max(width-len("^C")-1, 1), "…")
	}
	l.replace(lines)
	l.timer.Reset(redraw)
}

// replace writes over the lines that are shown, and leaves the cursor at the end of the last.
func (l *liveLines) replace(lines []string) {
	const up, eraseLine, eraseBelow = "\x1b[A", "\x1b[K", "\x1b[J"
	if l.shown > 0 || len(lines) > 0 {
		fmt.Fprint(os.Stderr, "\r", strings.Repeat(up, max(l.shown-1, 0)), strings.Join(lines, eraseLine+"\n"), eraseBelow)
	}
	l.shown = len(lines)
}

// stop removes the lines for good. It may be called again, and on nil.
func (l *liveLines) stop() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	l.timer.Stop()
	l.replace(nil)
}
