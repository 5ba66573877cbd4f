package gateway

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/services/gateway/internal/pages"
)

// dashboardHeader marks a write as a script's. Another origin's script cannot send it together with the cookie.
const dashboardHeader = "Cairn-Dashboard"

type signInState struct {
	// Token is null when nobody is signed in.
	Token *auth.Token `json:"token"`
}

func (s *Service) addSignInRoutes() {
	handle(s, api.CreateSignInLink, auth.Read,
		func(ctx context.Context, caller auth.Caller, _ *struct{}) (api.SignInLink, error) {
			now := s.env.Now()
			code, err := auth.Link.Issue(ctx, s.env.DB, caller.TokenID, now)
			// A browser sends no fragment to any server, so the code reaches no access log.
			return api.SignInLink{Path: pages.Root + "#sign-in=" + code, ExpiresAt: now.Add(auth.Link.Lifetime)}, err
		})
	s.handleRaw(route{ID: "get-sign-in", Method: http.MethodGet, Path: "/v1/sign-in", Needs: public, Summary: "Say who is signed in, if anyone"}, s.describeSignIn)
	s.handleRaw(route{ID: "sign-in", Method: http.MethodPost, Path: "/v1/sign-in", Needs: public, MaxBody: 1 << 20, Summary: "Trade {code} from a link, or {token}, for a cookie"}, s.signIn)
	s.handleRaw(route{ID: "sign-out", Method: http.MethodDelete, Path: "/v1/sign-in", Needs: public, Summary: "End the cookie's sign-in"}, s.signOut)
}

func (s *Service) describeSignIn(w http.ResponseWriter, request *http.Request, _ auth.Caller) error {
	w.Header().Set("Cache-Control", "no-store")
	token, err := s.authenticate(request)
	if err == nil {
		return writeJSON(w, http.StatusOK, signInState{&token})
	}
	if apierr.Status(err) == http.StatusUnauthorized {
		return writeJSON(w, http.StatusOK, signInState{})
	}
	return err
}

func (s *Service) signIn(w http.ResponseWriter, request *http.Request, _ auth.Caller) error {
	if err := refuseForgery(request); err != nil {
		return err
	}
	var given struct{ Code, Token string }
	if json.NewDecoder(request.Body).Decode(&given) != nil {
		return apierr.New(http.StatusBadRequest, `malformed JSON: send {"code": ...} or {"token": ...}`)
	}
	ctx := request.Context()
	var token auth.Token
	var err error
	if given.Code != "" {
		token, err = auth.Link.Spend(ctx, s.env.DB, given.Code, s.env.Now())
	} else {
		token, err = s.admitToken(ctx, strings.TrimSpace(given.Token))
	}
	if err != nil {
		return err
	}
	secret, err := auth.Cookie.Issue(ctx, s.env.DB, token.ID, s.env.Now())
	if err != nil {
		return err
	}
	setCookie(w, request, secret, int(auth.Cookie.Lifetime.Seconds()))
	return writeJSON(w, http.StatusOK, signInState{&token})
}

func (s *Service) signOut(w http.ResponseWriter, request *http.Request, _ auth.Caller) error {
	if err := refuseForgery(request); err != nil {
		return err
	}
	_, err := auth.Cookie.Spend(request.Context(), s.env.DB, s.cookieOf(request), s.env.Now())
	if err != nil && apierr.Status(err) != http.StatusUnauthorized {
		return err
	}
	setCookie(w, request, "", -1)
	return writeJSON(w, http.StatusOK, signInState{})
}

// cookieOf returns the secret in a request's cookie, unless the request also has a token or the dashboard is off.
func (s *Service) cookieOf(request *http.Request) string {
	if !s.env.Settings.UI.Enabled || request.Header.Get("Authorization") != "" || !strings.HasPrefix(request.URL.Path, "/v1/") {
		return ""
	}
	cookie, err := request.Cookie(cookieName(request))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// admitCookie is admitToken for a cookie.
func (s *Service) admitCookie(request *http.Request, secret string) (auth.Token, error) {
	if err := refuseForgery(request); err != nil {
		return auth.Token{}, err
	}
	token, err := auth.Cookie.Verify(request.Context(), s.env.DB, secret, s.env.Now())
	if err != nil {
		return token, err
	}
	return token, s.limits.Take(token.ID, s.env.Settings.RateLimit)
}

// refuseForgery does not rely on SameSite, to which every port of localhost is one site.
func refuseForgery(request *http.Request) error {
	if request.Method == http.MethodGet || request.Method == http.MethodHead {
		return nil
	}
	if request.Header.Get(dashboardHeader) == "" || new(http.CrossOriginProtection).Check(request) != nil {
		return apierr.Forbidden("a browser may write only from the dashboard's own origin, with the header %s", dashboardHeader)
	}
	return nil
}

// cookieName holds the port, since two servers on one host share their cookies.
func cookieName(request *http.Request) string {
	_, port, _ := net.SplitHostPort(request.Host)
	return "cairn" + port
}

func setCookie(w http.ResponseWriter, request *http.Request, secret string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(request), Value: secret, Path: "/v1/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		// Behind a proxy that ends TLS, only the browser knows.
		Secure: request.TLS != nil || strings.HasPrefix(request.Header.Get("Origin"), "https:"),
	})
}
