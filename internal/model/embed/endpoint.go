package embed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/model/encoder"
)

const (
	maxAnswerBytes    = 64 << 20
	maxComplaintBytes = 4 << 10
)

// errRefused marks an endpoint's objection to the texts themselves.
var errRefused = errors.New("the embeddings endpoint refused the text")

// endpoint speaks OpenAI's POST /embeddings.
type endpoint struct {
	config Config
	client *http.Client
}

type embeddingsRequest struct {
	Model  string   `json:"model,omitempty"`
	Input  []string `json:"input"`
	Format string   `json:"encoding_format"`
}

type embeddingsAnswer struct {
	Data []struct {
		Index     *int      `json:"index"`
		Embedding []float32 `json:"embedding"`
	} `json:"data"`
}

func newEndpoint(config Config) *endpoint {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     90 * time.Second,
	}
	return &endpoint{config: config, client: &http.Client{Transport: transport}}
}

func (e *endpoint) embed(ctx context.Context, texts []string, timeout time.Duration) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := e.request(ctx, texts)
	if err != nil {
		return nil, err
	}
	response, err := e.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, e.complaint(response)
	}
	var answer embeddingsAnswer
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer); err != nil {
		return nil, fmt.Errorf("read embeddings from %s: %w", request.URL.Host, err)
	}
	return answer.vectors(len(texts))
}

func (e *endpoint) request(ctx context.Context, texts []string) (*http.Request, error) {
	address, err := url.Parse(e.config.BaseURL)
	if err != nil || address.Host == "" {
		return nil, errors.New("the embeddings base URL must look like https://host/v1")
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/embeddings") + "/embeddings"
	body, err := json.Marshal(embeddingsRequest{Model: e.config.Model, Input: texts, Format: "float"})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.config.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+e.config.APIKey)
	}
	return request, nil
}

// complaint quotes a failed response, without the key that some servers echo.
func (e *endpoint) complaint(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxComplaintBytes))
	detail := strings.Join(strings.Fields(string(body)), " ")
	if e.config.APIKey != "" {
		detail = strings.ReplaceAll(detail, e.config.APIKey, "[key]")
	}
	err := fmt.Errorf("%s answered %s: %.300s", response.Request.URL.Host, response.Status, detail)
	switch response.StatusCode {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %w", errRefused, err)
	case http.StatusInternalServerError:
		// Some local servers report a long text this way. As an outage it would be retried for ever.
		if strings.Contains(detail, "too large") || strings.Contains(detail, "context length") {
			return fmt.Errorf("%w: %w", errRefused, err)
		}
	}
	return err
}

// vectors returns the answer's vectors in the order asked, at unit length.
func (a embeddingsAnswer) vectors(count int) ([][]float32, error) {
	if len(a.Data) != count {
		return nil, fmt.Errorf("the endpoint gave %d embeddings for %d texts", len(a.Data), count)
	}
	vectors := make([][]float32, count)
	for i, item := range a.Data {
		if item.Index != nil {
			i = *item.Index
		}
		if i < 0 || i >= count || vectors[i] != nil {
			return nil, fmt.Errorf("the endpoint gave a wrong or repeated index, %d", i)
		}
		if len(item.Embedding) != len(a.Data[0].Embedding) || !encoder.Normalise(item.Embedding) {
			return nil, errors.New("the endpoint gave an embedding that is empty, zero or of another length")
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}
