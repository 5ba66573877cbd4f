package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/domain/admit"
	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/jsonlimit"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

// access is what the guard learnt of a request.
type access struct {
	token  auth.Token
	caller auth.Caller
}

type accessKey struct{}

func accessOf(ctx context.Context) access {
	granted, _ := ctx.Value(accessKey{}).(access)
	return granted
}

func callerOf(ctx context.Context) auth.Caller { return accessOf(ctx).caller }

// guard authenticates and authorises a request before anything else is looked at, and then cleans its input.
func (s *Service) guard(r route, pattern string, next http.HandlerFunc) http.HandlerFunc {
	parameters := pathParameters(pattern)
	inProject := strings.Contains(pattern, "{project}")
	return func(w http.ResponseWriter, request *http.Request) {
		body := request.Body.(*meteredBody) // from serve
		var granted access
		var err error
		if r.Needs != public {
			if granted, err = s.authorize(request, r.Needs, inProject); err != nil {
				s.writeProblem(w, err)
				return
			}
			defer body.discardRest(r.MaxBody)
		}
		if err := boundBody(w, request, r, body); err != nil {
			s.writeProblem(w, err)
			return
		}
		if err := s.cleanInput(request, r, parameters, &granted.caller); err != nil {
			s.writeProblem(w, err)
			return
		}
		next(w, request.WithContext(context.WithValue(request.Context(), accessKey{}, granted)))
	}
}

// authenticate returns the token that a request carries, or that its cookie stands for.
func (s *Service) authenticate(request *http.Request) (auth.Token, error) {
	if secret := s.cookieOf(request); secret != "" {
		return s.admitCookie(request, secret)
	}
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		secret = ""
	}
	return s.admitToken(request.Context(), strings.TrimSpace(secret))
}

// admitToken verifies a token, and counts one request against its rate limit.
func (s *Service) admitToken(ctx context.Context, secret string) (auth.Token, error) {
	token, err := s.env.Tokens.Verify(ctx, secret)
	if err != nil {
		return token, err
	}
	return token, s.limits.Take(token.ID, s.env.Settings.RateLimit)
}

func (s *Service) authorize(request *http.Request, needs auth.Permission, inProject bool) (access, error) {
	token, err := s.authenticate(request)
	if err != nil {
		return access{}, err
	}
	caller := token.Caller("")
	if inProject {
		if caller, err = s.enter(request.Context(), token, request.PathValue("project")); err != nil {
			return access{}, err
		}
	}
	if !caller.Can(needs) {
		return access{}, apierr.Forbidden("a %s may not do this: it needs the %s permission", token.Role, needs)
	}
	caller.Traceparent = admit.Traceparent(request.Header.Get("Traceparent"))
	return access{token, caller}, nil
}

// enter returns a token's holder as a caller in the project that name stands for, if the token reaches it.
func (s *Service) enter(ctx context.Context, token auth.Token, name string) (auth.Caller, error) {
	if err := schema.ValidateProject(name); err != nil {
		return auth.Caller{}, apierr.Invalid("%v", err)
	}
	project := s.env.Aliases.Resolve(ctx, name)
	if !token.Reaches(name) && !token.Reaches(project) {
		return auth.Caller{}, apierr.Forbidden("the token does not reach project %s", name)
	}
	return token.Caller(project), nil
}

// boundBody applies the route's limit. A known caller's body gets its room at once, so that several large ones do not
// all fail half way. A stranger's gets room only as it comes.
func boundBody(w http.ResponseWriter, request *http.Request, r route, body *meteredBody) error {
	if request.ContentLength > r.MaxBody {
		return bodyTooLarge(r.MaxBody)
	}
	if r.Needs != public && !body.reserve(request.ContentLength) {
		return errTooMuchInFlight
	}
	request.Body = http.MaxBytesReader(w, body, r.MaxBody)
	return nil
}

// cleanInput redacts a request, and applies the user_id that a service gives in its query or body.
func (s *Service) cleanInput(request *http.Request, r route, parameters []string, caller *auth.Caller) error {
	redactor := s.env.Redactors.For(caller.Project)
	query, _ := url.QueryUnescape(request.URL.RawQuery)
	if address := request.URL.Path + query; !utf8.ValidString(address) || strings.ContainsRune(address, 0) {
		return apierr.New(http.StatusBadRequest, "the address holds a NUL byte or invalid UTF-8")
	}
	for _, name := range parameters {
		if value := request.PathValue(name); len(value) > cloudevent.MaxIDBytes {
			return apierr.TooLarge("%s is %d bytes, and the limit is %d", name, len(value), cloudevent.MaxIDBytes)
		} else if name != "project" {
			request.SetPathValue(name, redactor.Text(value))
		}
	}

	userID := redactor.Text(request.URL.Query().Get("user_id"))
	if !r.raw && request.Method != http.MethodGet {
		document, err := readJSON(request, &jsonlimit.Scanner{})
		if err != nil {
			return err
		}
		if document = bytes.TrimSpace(bytes.TrimPrefix(document, []byte("\xef\xbb\xbf"))); len(document) == 0 {
			document = []byte("{}")
		}
		if !json.Valid(document) {
			return apierr.New(http.StatusBadRequest, "malformed JSON: %v", json.Unmarshal(document, new(json.RawMessage)))
		}
		if document, _, err = redactor.JSON(document); err != nil {
			return apierr.New(http.StatusBadRequest, "malformed JSON: %v", err)
		}
		named, rest := takeUserID(document)
		userID = cmp.Or(named, userID)
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(rest)), int64(len(rest))
		request.Header.Set("Content-Type", "application/json") // curl -d says it sends a form
	}
	if len(userID) > cloudevent.MaxIDBytes {
		return apierr.TooLarge("user_id is %d bytes, and the limit is %d", len(userID), cloudevent.MaxIDBytes)
	}
	*caller = caller.ActingFor(userID)
	return nil
}

// takeUserID removes user_id from a JSON object, so that every route accepts it.
func takeUserID(document []byte) (userID string, rest []byte) {
	var members map[string]json.RawMessage
	if !bytes.Contains(document, []byte(`"user_id"`)) || json.Unmarshal(document, &members) != nil || json.Unmarshal(members["user_id"], &userID) != nil {
		return "", document
	}
	delete(members, "user_id")
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // escaping could grow the body past a limit
	_ = encoder.Encode(members)  // it was valid JSON
	return userID, encoded.Bytes()
}
