// Package repomap describes a project to the model, so that it does not spend steps on listing folders. The description
// names the folders and files, with languages and line counts, in about 2,000 tokens at most.
//
// architect.WithWorkspace includes it. To change what it lists:
//
//	tree := repomap.Prompt(repomap.WithExcludeDirs("testdata"))
//	a, err := architect.New(model, architect.WithWorkspace("."), architect.WithProjectTree(tree))
//
// Like the search tools, it leaves out secret files, dependency folders and what git ignores.
package repomap
