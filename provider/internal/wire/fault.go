package wire

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
)

// An ErrorEvent is the JSON of a failure that a server reported after status 200.
type ErrorEvent []byte

func (ErrorEvent) Error() string { return "the server reported an error" }

// Present reports whether a JSON field has a value.
func Present(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

const maxMessageBytes = 600

// Fail returns an error whose message is one short printable line without the key.
func (c *Client) Fail(fault provider.Fault, message string) *provider.Error {
	message = c.secrets.mask(text.Printable(message))
	message = strings.Join(strings.Fields(message), " ")
	return &provider.Error{Fault: fault, Model: c.Model, Message: text.Head(message, maxMessageBytes)}
}

// complaint is the union of the vendors' error objects.
type complaint struct {
	Message string          `json:"message"`
	Code    json.RawMessage `json:"code"`
	// OpenRouter passes on what the model's own host said.
	Metadata struct {
		Raw string `json:"raw"`
	} `json:"metadata"`
	// Gemini's Retry-After.
	Details []struct {
		RetryDelay string `json:"retryDelay"`
	} `json:"details"`
}

func parseComplaint(body []byte) (found complaint) {
	var outer struct {
		complaint
		Error json.RawMessage `json:"error"`
	}
	// A field of another type is skipped and the rest still decoded, which is the best that can be had.
	_ = json.Unmarshal(body, &outer)
	found = outer.complaint
	if json.Unmarshal(outer.Error, &found.Message) != nil {
		_ = json.Unmarshal(outer.Error, &found)
	}
	found.Message = cmp.Or(found.Message, string(body))
	return found
}

// rejection describes an error reply. The status is 0 for one inside a stream.
func (c *Client) rejection(status int, header http.Header, body []byte) error {
	found := parseComplaint(body)
	meant := status
	if code, _ := strconv.Atoi(strings.Trim(string(found.Code), `"`)); status == 0 && code >= 400 && code < 600 {
		meant = code
	}
	message := found.Message + " " + found.Metadata.Raw
	if status/100 == 3 {
		message = "the server redirects to " + header.Get("Location") + "; if you trust that address, use it as the base URL"
	}
	if code := strings.Trim(string(found.Code), `"`); mentions(code, imageFaults...) {
		message = code + ": " + message // the agent looks for the word image
	}
	failure := c.Fail(Classify(meant, string(body)), message)
	if row, _ := models.Find(c.Model.Provider, c.Model.Name); status == http.StatusNotFound && row.Ended(models.Today()) {
		failure.Message += " (this model was retired on " + row.Ends + ")"
	}
	failure.Status, failure.RetryAfter = status, retryAfter(header)
	if failure.RetryAfter == 0 && failure.Retryable() {
		failure.RetryAfter = waitInText(message)
	}
	if failure.Fault == provider.ErrAuth {
		failure.Message += c.credentialNote()
	}
	for _, detail := range found.Details {
		delay, _ := time.ParseDuration(detail.RetryDelay)
		failure.RetryAfter = max(failure.RetryAfter, delay)
	}
	return failure
}

func (c *Client) credentialNote() string {
	switch {
	case c.Headers.Get("Authorization") != "" && c.Sign == nil && c.Token == nil:
		return " (the key came from the extra headers)"
	case c.KeyOrigin == "":
		return " (no key was set for this server)"
	}
	return " (the key came from " + c.KeyOrigin + ")"
}

// Classify names the fault behind an HTTP status (0 if there is none) and the server's account.
// The words come first, as vendors disagree on the status: an overflow may be 400, 403, 413 or 500.
func Classify(status int, account string) provider.Fault {
	account = strings.ToLower(account)
	says := func(phrases ...string) bool { return mentions(account, phrases...) }
	switch {
	case status == http.StatusUnauthorized:
		return provider.ErrAuth
	case status == http.StatusPaymentRequired,
		says("insufficient_quota", "insufficient balance", "credit balance is too low", "billing_error", "available credits", "any credits",
			"api usage limits", "spend_limit_reached", "spend_limit_exceeded"):
		return provider.ErrQuota
	case says("misalignment_policy_violation", "bio_policy"): // OpenAI forbids sending such a request again, whatever the status
		return provider.ErrRefused
	case status < http.StatusInternalServerError && says(imageFaults...): // inside a stream they have no status
		return provider.ErrRequest
	case status == http.StatusTooManyRequests:
		return provider.ErrRateLimit
	case says("tool_use_failed"): // Groq's 400 for a call that the model garbled; it quotes the model, so it goes first
		return provider.ErrUnavailable
	case status == http.StatusRequestEntityTooLarge, says(overflows...):
		return provider.ErrOverflow
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= http.StatusInternalServerError:
		return provider.ErrUnavailable
	case says("content_filter", "content_policy", "was flagged"):
		return provider.ErrRefused
	case status == http.StatusForbidden,
		says("api_key_invalid", "api key not valid", "incorrect api key", "invalid_api_key", "authentication_error"):
		return provider.ErrAuth
	case status != 0, says("invalid_request_error", "invalid_prompt", "data_residency_mismatch"):
		return provider.ErrRequest
	case says("rate_limit"):
		return provider.ErrRateLimit
	}
	return provider.ErrUnavailable
}

// overflows are the ways in which servers say that a request does not fit. None may match a complaint about the reply's
// limit alone, which no summary would mend.
var overflows = []string{
	"context_length_exceeded", "context length", "context window", "context size", "context limit", "contextwindowexceeded",
	"prompt is too long", "input is too long", "maximum prompt length", "exceeds the maximum number of tokens",
	"reduce the length of the messages", "`inputs` tokens", "request_too_large", "prompt too long", "prompt exceeds max length",
	"prompt token count of", "maximum allowed input length", "range of input length", "exceeded model token limit",
	"more than max tokens allowed",
}

// imageFaults are OpenAI's codes for an image that it cannot take.
var imageFaults = []string{
	"invalid_image", "invalid_base64_image", "image_too_large", "image_too_small", "image_parse_error", "image_content_policy_violation",
	"image_file_too_large", "unsupported_image_media_type", "empty_image_file",
}

const longestWait = 24 * time.Hour

var namedWait = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:try again|retry)(?: in| after) ((?:\d+(?:\.\d+)? ?(?:ms|milliseconds?|seconds?|minutes?|hours?|[smh]))+)\b`)
})

// waitInText reads a wait such as "try again in 1m2.5s" or "retry after 20 seconds".
func waitInText(message string) time.Duration {
	match := namedWait().FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	units := strings.NewReplacer(" ", "", "milliseconds", "ms", "millisecond", "ms", "seconds", "s", "second", "s", "minutes", "m", "minute", "m", "hours", "h", "hour", "h")
	wait, _ := time.ParseDuration(units.Replace(strings.ToLower(match[1]))) // a wait too long to parse counts as none
	return min(wait, longestWait)
}

func retryAfter(header http.Header) time.Duration {
	scaled := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(header.Get(name), 64); err == nil && n > 0 {
			return time.Duration(min(n*float64(unit), float64(longestWait)))
		}
		return 0
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	return cmp.Or(scaled("Retry-After-Ms", time.Millisecond), scaled("Retry-After", time.Second))
}
