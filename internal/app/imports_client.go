package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/awda/awda/internal/web/api"
)

// ImportsClient calls a store's import routes on a running Awda, for the `awda consents` commands.
type ImportsClient struct {
	Store string `arg:"" help:"A store such as salla-1000000001."`

	PublicURL  string `env:"AWDA_PUBLIC_URL" placeholder:"URL" help:"Where Awda is (default: from the listening address)."`
	Listen     string `env:"AWDA_LISTEN" default:"127.0.0.1:8080" help:"The address that Awda serves on."`
	AdminToken string `env:"AWDA_ADMIN_TOKEN" placeholder:"TOKEN" help:"The API's bearer token."`
}

// request prepares a call to one of the import routes. Rest is the part of the URL after /consents/imports.
func (c ImportsClient) request(ctx context.Context, method, rest string, body io.Reader) (*http.Request, error) {
	if c.AdminToken == "" {
		return nil, errors.New("AWDA_ADMIN_TOKEN: missing; with the embedded database, it is in the data directory's admin-token file")
	}
	base := cmp.Or(strings.TrimRight(c.PublicURL, "/"), "http://"+c.Listen)
	request, err := http.NewRequestWithContext(ctx, method, base+"/api/v1/stores/"+url.PathEscape(c.Store)+"/consents/imports"+rest, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.AdminToken)
	return request, nil
}

// call makes a request that has no body, and copies the answer to out.
func (c ImportsClient) call(ctx context.Context, method, rest string, out io.Writer) error {
	request, err := c.request(ctx, method, rest, nil)
	if err != nil {
		return err
	}
	answer, err := callAPI(request)
	if err != nil {
		return err
	}
	defer answer.Close()
	_, err = io.Copy(out, answer)
	return err
}

// callAPI returns the body of a successful answer, and any other as an error.
func callAPI(request *http.Request) (io.ReadCloser, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from Awda at %s, which must be running: %w", request.URL.Host, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var problem api.ErrorModel
	if json.NewDecoder(response.Body).Decode(&problem) != nil || problem.Detail == "" {
		return nil, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	return nil, describeInFlags(&problem)
}

// describeInFlags turns the API's refusal into an error that names the command's flags instead of the route's
// query parameters.
func describeInFlags(problem *api.ErrorModel) error {
	if len(problem.Errors) == 0 {
		return errors.New(problem.Detail)
	}
	causes := make([]error, len(problem.Errors))
	for i, detail := range problem.Errors {
		causes[i] = errors.New(detail.Message)
		if parameter, ok := strings.CutPrefix(detail.Location, "query."); ok {
			causes[i] = fmt.Errorf("--%s: %w", strings.ReplaceAll(parameter, "_", "-"), causes[i])
		}
	}
	return errors.Join(causes...)
}
