package report

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"strings"
)

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		Rule      string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// SARIF returns the findings in SARIF 2.1, which code scanning services read. Their paths start at the top of the
// repository, so folder is the workspace's path from there, or "" if the workspace is the top.
func (r *Review) SARIF(folder string) ([]byte, error) {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver.Name = "architect"
	for _, severity := range []Severity{Low, Medium, High} {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{"review/" + string(severity), sarifText{"A review finding of " + string(severity) + " severity"}})
	}
	levels := map[Severity]string{Low: "note", Medium: "warning", High: "error"}
	// In SARIF's plain text, brackets would make a link.
	plain := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	for _, f := range r.Findings {
		// GitHub refuses the whole file for one empty message, one path that is no URI, or one line below 1.
		var location sarifLocation
		location.Physical.Artifact.URI = (&url.URL{Path: path.Join(".", folder, f.Path)}).String()
		location.Physical.Region.StartLine = max(f.Line, 1)
		message := cmp.Or(strings.TrimSpace(f.Message), "The review gave no details.")
		if strings.Contains(message, "](") {
			message = plain.Replace(message)
		}
		run.Results = append(run.Results, sarifResult{"review/" + string(f.Severity), cmp.Or(levels[f.Severity], "warning"), sarifText{message}, []sarifLocation{location}})
	}
	return json.MarshalIndent(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}, "", "  ")
}
