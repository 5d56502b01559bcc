package sandbox

import (
	"fmt"
	"os"
)

// namespaces are those of Linux that a program is started in, through nsenter. Each lasts while its file is open.
// A nil file stands for this process's own.
type namespaces struct {
	nsenter          string
	user, mount, net *os.File
}

// entering returns the command line that runs another in the namespaces.
func (n namespaces) entering(line ...string) []string {
	var options []string
	for i, file := range []*os.File{n.user, n.mount, n.net} {
		if file != nil {
			options = append(options, fmt.Sprintf("--%s=%s", []string{"user", "mount", "net"}[i], procPath(file)))
		}
	}
	if len(options) == 0 {
		return line
	}
	options = append([]string{n.nsenter, "--preserve-credentials"}, options...)
	return append(append(options, "--"), line...)
}

// procPath returns a path by which other processes can open one of this process's files.
func procPath(file *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()) }

// closeFiles takes nil ones too.
func closeFiles(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
