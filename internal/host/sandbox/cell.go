package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/architect-sdk/architect/internal/process"
)

// A cell is a bubblewrap sandbox for one command. It is set up first, and is told its command afterwards.
//
// bwrap ends with its parent, but only once it has set the sandbox up. A command that it was given at the start could
// therefore outlive a kill, with nobody to record what it changes.
type cell struct {
	design design
	cmd    *exec.Cmd
	stop   context.CancelFunc
	busy   atomic.Bool // it has been given its command

	// These are our ends of the shell's files 4, 5 and 6.
	reports, ticks, order *os.File
	lines                 *bufio.Scanner // of reports
	// info takes bwrap's description of the sandbox. If it were a pipe, and this process had just been killed, bwrap
	// would die of writing to it, and leave its child waiting for ever.
	info *os.File

	// set is closed when the setup is over. Then firstID is that of the first process inside, or 0 if it failed.
	set     chan struct{}
	firstID int

	// ended is closed when the sandbox is gone, and its code and error are known.
	ended chan struct{}
	code  int
	err   error
}

// A design is all that a cell is made from.
type design struct {
	// line starts bwrap, and options are those that it reads from a file.
	line, options []string
}

func (d design) equals(other design) bool {
	return slices.Equal(d.line, other.line) && slices.Equal(d.options, other.options)
}

// waiter is the first program in a cell. It says on file 4 that the sandbox is ready, and runs the script that arrives
// on file 6. If the machine runs out of memory, Linux ends the command and not the program that runs the agent.
const waiter = `{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; echo ready >&4 && . /proc/self/fd/6`

// replacer runs a command with which the sandbox ends.
const replacer = `exec "$@" 4>&- 5<&- 6<&-`

// keeper runs a command, and stays while anything else is left in the sandbox, which ends when it does. Signal 0 only
// asks whether there is a process. Each line on file 4 is answered on file 5 after a pause: the first gives stragglers
// time to end, and the others report the command's exit code.
const keeper = `exec 6>&2 2>/dev/null; "$@" 2>&6 4>&- 5<&- 6>&-; code=$?
kill -s 0 -- -1 || exit $code
echo >&4 && read _ <&5
while kill -s 0 -- -1; do echo $code >&4; read _ <&5 || break; done; exit $code`

var (
	errNUL    = errors.New("a command, variable or path holds a NUL character")
	errNotRun = errors.New("the sandbox's shell ended before it was given the command: check the file that BASH_ENV names")
)

func holdsNUL(word string) bool { return strings.Contains(word, "\x00") }

// startCell begins the setup. Call run or discard afterwards.
func startCell(d design, input io.Reader, output, complaints io.Writer) (*cell, error) {
	c := &cell{design: d, cmd: exec.Command(d.line[0], d.line[1:]...), set: make(chan struct{}), ended: make(chan struct{})}
	// bwrap itself runs unconfined, so the command's variables, such as LD_PRELOAD, must not reach it.
	c.cmd.Env, c.cmd.Dir = []string{}, "/"
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = input, output, complaints
	theirs, err := c.openFiles()
	if err != nil {
		closeFiles(theirs...)
		closeFiles(c.reports, c.ticks, c.order, c.info)
		return nil, err
	}
	c.cmd.ExtraFiles = append(slices.Clone(theirs), c.info)
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	tried := make(chan struct{})
	afterStart := sync.OnceFunc(func() {
		closeFiles(theirs...)
		close(tried)
	})
	start := func() error {
		defer afterStart()
		return c.cmd.Start()
	}
	go func() {
		defer close(c.ended)
		defer afterStart() // it may never have started
		c.code, c.err = runPinned(ctx, c.cmd, process.Options{Start: start, Stop: c.stopInside})
	}()
	go func() {
		<-tried // on a busy machine, the sandbox can be ready before Start has set cmd.Process
		c.awaitSetup()
	}()
	return c, nil
}

// openFiles returns the files 3 to 6 that bwrap starts with. It reads its options from 3, as arguments are visible to
// other users. The info is its file 7.
func (c *cell) openFiles() (theirs []*os.File, err error) {
	if slices.ContainsFunc(c.design.options, holdsNUL) {
		return nil, errNUL
	}
	options, err := fileInMemory()
	if err != nil {
		return nil, err
	}
	_, writeErr := options.WriteAt([]byte(strings.Join(c.design.options, "\x00")+"\x00"), 0)
	reports, theirReports, reportsErr := os.Pipe()
	theirTicks, ticks, ticksErr := os.Pipe()
	theirOrder, order, orderErr := os.Pipe()
	info, infoErr := fileInMemory()
	c.reports, c.ticks, c.order, c.info, c.lines = reports, ticks, order, info, bufio.NewScanner(reports)
	return []*os.File{options, theirReports, theirTicks, theirOrder}, errors.Join(writeErr, reportsErr, ticksErr, orderErr, infoErr)
}

func (c *cell) awaitSetup() {
	defer close(c.set)
	if !c.lines.Scan() {
		return
	}
	var info struct {
		FirstID int `json:"child-pid"`
	}
	_ = json.NewDecoder(io.NewSectionReader(c.info, 0, math.MaxInt64)).Decode(&info) // without it, the setup has failed
	c.firstID = info.FirstID
}

// run gives the cell its command, calls started, and returns when the sandbox has ended. It is otherwise like
// [process.RunTree].
func (c *cell) run(ctx context.Context, args []string, started func(*exec.Cmd), lingering func(code int)) (int, error) {
	defer c.discard()
	if slices.ContainsFunc(args, holdsNUL) {
		return -1, errNUL
	}
	defer context.AfterFunc(ctx, c.stop)()
	<-c.set
	if c.firstID != 0 && ctx.Err() == nil {
		script := replacer
		if lingering != nil {
			script = keeper
		}
		c.busy.Store(true)
		// With the braces, a script that a kill has cut short does not run at all.
		_, _ = fmt.Fprintf(c.order, "{ set -- %s\n%s\n}\n", process.Quote(args...), script) // it may have been stopped
		c.order.Close()
		started(c.cmd)
		c.answerKeeper(lingering)
	}
	c.order.Close()
	<-c.ended
	switch {
	case errors.Is(c.err, context.Canceled):
		return c.code, ctx.Err()
	case !c.busy.Load() && c.code == 0: // that is the code of a shell which had nothing to do
		return -1, cmp.Or(ctx.Err(), errNotRun)
	}
	return c.code, c.err
}

func (c *cell) answerKeeper(lingering func(code int)) {
	for c.lines.Scan() {
		code, err := strconv.Atoi(c.lines.Text())
		if err == nil && lingering != nil {
			lingering(code)
			lingering = nil
		}
		select {
		case <-c.ended:
			return
		case <-time.After(process.PollInterval):
			_, _ = c.ticks.WriteString("\n") // the keeper may have ended
		}
	}
}

// stopInside asks what runs in the sandbox to end. bwrap is kept out of that and paused, as it would end as soon as it
// or the shell did, and take all the rest with it.
func (c *cell) stopInside() {
	const bwraps = 2 // one outside, and the first process inside
	if !c.busy.Load() {
		return
	}
	process.Pause(c.cmd)
	family := process.FamilyOf(c.cmd)
	for _, member := range family.Members() {
		if member.ID != c.cmd.Process.Pid {
			member.Signal(syscall.SIGTERM)
		}
	}
	process.AwaitEnd(func() bool { return len(family.Members()) > bwraps })
}

// discard ends the sandbox, if it has not ended, and frees its files.
func (c *cell) discard() {
	if c == nil {
		return
	}
	c.stop()
	<-c.ended
	closeFiles(c.reports, c.ticks, c.order, c.info)
}
