// Package toolchain finds the commands that test, lint and format a project. It only reads files such as go.mod and
// package.json, and runs nothing. Use it to suggest quality gates:
//
//	for _, check := range toolchain.Detect(os.DirFS(".")).Checks {
//		fmt.Println(check.Name, check.Command)
//	}
package toolchain
