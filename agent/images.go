package agent

import (
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const imageLeftOut = "(An image or a document is left out here, as the model's API refused it or takes no more.)"

var mediaWords = []string{
	"image", "vision", "multimodal", "pdf", "document.", "the document", "file_data", "input_file", "file type", "uploaded file",
	"'file'", "`file`", "content[].type", "content type",
}

var countWords = []string{"too many", "at most", "up to", "maximum of", "maximum number", "number of images", "more than", "images per"}

// refusalOfMedia returns the error of a request that was rejected for an image or a document, or nil.
func refusalOfMedia(err error) *provider.Error {
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok || failure.Fault != provider.ErrRequest || !saysAny(failure, mediaWords) {
		return nil
	}
	return failure
}

// blameMedia turns the refusal of a request for its bytes into one of its images and documents, if those make up four fifths
// of it. They have many bytes and few tokens, so to treat that as an overflow would summarise the text and gain no room.
func blameMedia(err error, sent *provider.Request) error {
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok || failure.Status != http.StatusRequestEntityTooLarge || saysAny(failure, []string{"token"}) {
		return err
	}
	mediaBytes := 0
	rest := *sent
	rest.Messages = replaceMedia(sent.Messages, func(part tool.Part, _, _ bool) bool {
		mediaBytes += len(dataOf(part))
		return true
	})
	if mediaBytes < 4*rest.EstimateTokens()*bytesPerToken {
		return err
	}
	refusal := *failure
	refusal.Fault = provider.ErrRequest
	refusal.Message = "the images and documents are too large to send: " + failure.Message
	return &refusal
}

func saysAny(failure *provider.Error, words []string) bool {
	message := strings.ToLower(failure.Message)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(message, word) })
}

// mediaLimits is what a model has been found to refuse.
type mediaLimits struct {
	// Refused holds the checksums of single images and documents.
	Refused []uint32 `json:"refused,omitempty"`
	// Most is how many a request may have, or 0 for any number. The newest stay.
	Most int `json:"most,omitempty"`
}

var mediaLimitsKey = tool.Key[map[string]mediaLimits]{Name: "agent.media_limits"}

type sender func(*provider.Request) (*provider.Response, error)

// sendWithMedia sends a request without the images that its model is known to refuse. If the model refuses more,
// it finds out which, so that one bad image costs neither the run nor the good ones. A rejected request is free.
func sendWithMedia(ctx context.Context, p provider.Provider, request *provider.Request, send sender) (*provider.Response, error) {
	whole := request.Messages
	byModel, _ := tool.Get(ctx, mediaLimitsKey) // damaged limits are found again
	var known mediaLimits
	if len(byModel) > 0 {
		known = byModel[provider.Describe(ctx, p, request).String()]
		request.Messages = known.apply(whole)
	}
	try := func() (*provider.Response, error) {
		response, err := send(request)
		return response, blameMedia(err, request)
	}
	response, err := try()
	refusal := refusalOfMedia(err)
	if refusal == nil {
		return response, err
	}
	for _, guess := range known.guesses(request.Messages, refusal) {
		request.Messages = guess.apply(whole)
		response, err = try()
		if refusalOfMedia(err) != nil {
			continue
		}
		if err != nil {
			return nil, err
		}
		hook.Warn(ctx, "going on without the images or documents that were refused: %v", refusal)
		learned := map[string]mediaLimits{}
		maps.Copy(learned, byModel)
		learned[provider.Describe(ctx, p, request).String()] = guess
		return response, tool.Update(ctx, mediaLimitsKey, func(held *map[string]mediaLimits) { *held = learned })
	}
	return nil, err
}

// guesses returns stricter limits that might explain a refusal, those that lose the least first.
func (l mediaLimits) guesses(sent []provider.Message, refusal *provider.Error) (guesses []mediaLimits) {
	const mostSingles = 8
	var all, suspects []uint32 // the newest first
	count := 0
	replaceMedia(sent, func(part tool.Part, fixed, seen bool) bool {
		count++
		if sum := checksum(part); !fixed && !slices.Contains(all, sum) {
			all = append(all, sum)
			if !seen {
				suspects = append(suspects, sum)
			}
		}
		return false
	})
	if len(all) == 0 {
		return nil
	}
	if len(suspects) == 0 { // as after a change of model
		suspects = all
	}
	refuse := func(sums ...uint32) {
		guesses = append(guesses, mediaLimits{Refused: slices.Concat(l.Refused, sums), Most: l.Most})
	}
	if saysAny(refusal, countWords) || refusal.Status == http.StatusRequestEntityTooLarge {
		for _, most := range likelyLimits(refusal.Message, count) {
			guesses = append(guesses, mediaLimits{Refused: l.Refused, Most: most})
		}
	}
	// First each suspect is left out alone. If several are at fault, each is tried alone.
	for _, sum := range suspects[:min(len(suspects), mostSingles)] {
		refuse(sum)
	}
	for i := 0; len(suspects) > 2 && i < min(len(suspects), mostSingles); i++ {
		refuse(slices.Delete(slices.Clone(suspects), i, i+1)...)
	}
	if len(suspects) > 1 {
		refuse(suspects...)
	}
	if len(all) > len(suspects) {
		refuse(all...)
	}
	return guesses
}

// likelyLimits returns numbers below count, the largest first: those that an error names, and fewer and fewer.
func likelyLimits(message string, count int) (limits []int) {
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return r < '0' || r > '9' }) {
		if n, err := strconv.Atoi(word); err == nil && n > 0 && n < count {
			limits = append(limits, n)
		}
	}
	for fewer := 1; fewer < count; fewer *= 2 {
		limits = append(limits, count-fewer)
	}
	if count > 1 {
		limits = append(limits, 1)
	}
	slices.SortFunc(limits, func(a, b int) int { return b - a })
	return slices.Compact(limits)
}

// apply puts a note in the place of what the limits rule out.
func (l mediaLimits) apply(messages []provider.Message) []provider.Message {
	room := l.Most
	replaceMedia(messages, func(_ tool.Part, fixed, _ bool) bool {
		if fixed {
			room--
		}
		return false
	})
	return replaceMedia(messages, func(part tool.Part, fixed, _ bool) bool {
		if fixed {
			return false
		}
		if len(l.Refused) > 0 && slices.Contains(l.Refused, checksum(part)) {
			return true
		}
		room--
		return l.Most > 0 && room < 0
	})
}

func checksum(part tool.Part) uint32 { return crc32.ChecksumIEEE(dataOf(part)) }

func dataOf(media tool.Part) []byte {
	if media.Image != nil {
		return media.Image.Data
	}
	return media.Document.Data
}

// replaceMedia asks about each image and document, the newest first, and returns messages with a note in place of
// those that are to go. Fixed marks those of the user's current request, which must stay: an answer that ignored them
// would be a false one. Seen marks those that a reply has followed.
func replaceMedia(messages []provider.Message, goes func(part tool.Part, fixed, seen bool) bool) []provider.Message {
	var replace func(parts []tool.Part, fixed, seen bool) []tool.Part
	replace = func(parts []tool.Part, fixed, seen bool) []tool.Part {
		parts = slices.Clone(parts)
		for i, part := range slices.Backward(parts) {
			if part.IsMedia() && goes(part, fixed, seen) {
				parts[i] = tool.Part{Text: imageLeftOut}
			} else if part.Result != nil {
				result := *part.Result
				result.Parts = replace(result.Parts, false, seen)
				parts[i].Result = &result
			}
		}
		return parts
	}
	kept, current, seen := slices.Clone(messages), true, false
	for i, message := range slices.Backward(kept) {
		kept[i].Parts = replace(message.Parts, current && message.Role == provider.User, seen)
		current = current && !message.IsRequest()
		seen = seen || message.Role == provider.Assistant
	}
	return kept
}
