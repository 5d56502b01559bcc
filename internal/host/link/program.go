package link

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/architect-sdk/architect/internal/process"
)

// Main is the program architect-host. It serves the folder that args name on its input and output.
func Main(ctx context.Context, args []string, input io.Reader, output, complaints io.Writer) error {
	flags := flag.NewFlagSet("architect-host", flag.ContinueOnError)
	flags.SetOutput(complaints)
	flags.Usage = func() {
		fmt.Fprintln(complaints, "Usage: architect-host DIR\n\nServes the workspace in DIR to an agent on another machine, on stdin and stdout.")
	}
	showProtocol := flags.Bool("protocol", false, "")
	machine := flags.Bool("machine", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *showProtocol {
		_, err := fmt.Fprintln(output, Protocol())
		return err
	}
	if flags.NArg() != 1 {
		flags.Usage()
		return errors.New("name one folder")
	}
	if *machine {
		if err := process.KeepPrivate(); err != nil {
			return err
		}
	}
	return Serve(ctx, stdio{input, output}, Settings{Dir: flags.Arg(0), Machine: *machine})
}

// stdio is never closed. The process ends instead.
type stdio struct {
	io.Reader
	io.Writer
}

func (stdio) Close() error { return nil }
