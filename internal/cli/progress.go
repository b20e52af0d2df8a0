package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/rowdelta/rowdelta"
)

const (
	// redraw is also how long a run must last before it gets a bar.
	redraw   = 150 * time.Millisecond
	barSteps = 1000
)

// A progressBar shows a job's progress on standard error. A nil one shows nothing.
type progressBar struct {
	mu       sync.Mutex
	latest   rowdelta.Progress
	since    time.Time // the start of the stage
	bar      *progressbar.ProgressBar
	timer    *time.Timer
	finished bool
}

func (a *app) showsProgress() bool {
	return !a.quiet && term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
}

func (a *app) newProgressBar() *progressBar {
	if !a.showsProgress() {
		return nil
	}
	p := &progressBar{}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(redraw, p.draw)
	return p
}

func (p *progressBar) show(at rowdelta.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at.Stage != p.latest.Stage {
		p.since = time.Now()
	}
	if at.Stage != p.latest.Stage || at.Fraction < 0 != (p.latest.Fraction < 0) {
		p.clear()
	}
	p.latest = at
}

func (p *progressBar) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.finished {
		return
	}
	at := p.latest
	if p.bar == nil {
		steps := barSteps + 1 // A full bar would end itself, though the stage goes on.
		if at.Fraction < 0 {
			steps = -1
		}
		p.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(20),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	p.bar.Describe(describeProgress(at, time.Since(p.since)))
	_ = p.bar.Set(int(max(at.Fraction, 0) * barSteps))
	p.timer.Reset(redraw)
}

// describeProgress gives the stage, its rows, their rate and the time left.
func describeProgress(at rowdelta.Progress, elapsed time.Duration) string {
	if at.Rows == 0 {
		return at.Stage
	}
	text := fmt.Sprintf("%s %s rows, %s/s", at.Stage, humanize.Comma(at.Rows), humanize.Comma(int64(float64(at.Rows)/elapsed.Seconds())))
	if at.Fraction > 0 && at.Fraction < 1 {
		text += fmt.Sprintf(", %s left", time.Duration(float64(elapsed)*(1/at.Fraction-1)).Round(time.Second))
	}
	return text
}

func (p *progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

// finish removes the bar for good.
func (p *progressBar) finish() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished = true
	p.timer.Stop()
	p.clear()
}
