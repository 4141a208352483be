package task

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/codepage"
)

// keepReply assigns the variables of `into`.
func keepReply(step *flow.Step, reply *http.Response, body io.Reader) error {
	content, err := replyText(reply, body)
	if err != nil {
		return err
	}
	for _, into := range step.Task.HTTP.Into {
		value := expr.NewString(string(content))
		if path := into.Source.Name; path != "" {
			if value, err = valueAt(content, path); err != nil {
				return fmt.Errorf("into %s: %w", into.Target, err)
			}
		}
		if err := keep(step, into.Target, value); err != nil {
			return err
		}
	}
	return nil
}

func replyText(reply *http.Response, body io.Reader) ([]byte, error) {
	_, parameters, _ := mime.ParseMediaType(reply.Header.Get("Content-Type")) // with none, the reply must be UTF-8
	if encoding, _ := codepage.Find(parameters["charset"]); encoding != nil {
		body = encoding.NewDecoder().Reader(body)
	}
	content, err := io.ReadAll(body)
	if err == nil && !utf8.Valid(content) {
		err = errors.New("the reply is not text in a known encoding: save it with file")
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF")), err
}

var (
	pathRoot = regexp.MustCompile(`^\$([.\[]|$)`)
	// pathName keeps the dot of a name in quotes, and of one such as @odata.nextLink.
	pathName = regexp.MustCompile(`\["([^"]*)"\]|\['([^']*)'\]|((?:@odata\.)?[^.\[\]]+)`)
)

// valueAt follows a path such as items[0].id. A number keeps its digits, and a list or an object stays JSON.
func valueAt(content json.RawMessage, path string) (expr.Value, error) {
	if !json.Valid(content) {
		return expr.Value{}, errors.New("the reply is not JSON")
	}
	for _, match := range pathName.FindAllStringSubmatch(pathRoot.ReplaceAllString(path, "$1"), -1) {
		name := strings.Join(match[1:], "")
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if index, err := strconv.Atoi(name); err == nil && json.Unmarshal(content, &list) == nil && index >= 0 && index < len(list) {
			content = list[index]
		} else if json.Unmarshal(content, &object) == nil && object[name] != nil {
			content = object[name]
		} else {
			return expr.Value{}, fmt.Errorf("the reply has nothing at %s", path)
		}
	}
	text := string(bytes.TrimSpace(content))
	if text == "null" {
		return expr.Null(expr.String), nil
	}
	_ = json.Unmarshal(content, &text) // only a string changes it
	return expr.NewString(text), nil
}
