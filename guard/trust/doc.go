// Package trust remembers which settings files of a project the user has read and accepted.
//
// A repository that you have just cloned may contain settings that start programs. Before you act on such a file, ask
// the [Store]:
//
//	trusted := trust.NewStore("trust.json")
//	file := trust.File{Name: ".mcp.json", Content: content}
//	ok, err := trusted.Trusts(dir, file)
//
// If the answer is no, show the file to the user, and call [Store.Grant] if they agree. Trust is given to the content,
// so a file that changes must be accepted again.
package trust
