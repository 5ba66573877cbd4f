package gateway

import (
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/services/gateway/internal/activity"
)

// addSecretRoute is raw, because the guard would redact the very text that is to be looked for.
func (s *Service) addSecretRoute() {
	operation := s.handleRaw(routeOf(api.PurgeSecret, auth.Administer).withMaxBody(1<<20), s.purgeSecret)
	s.describeBodies(operation, reflect.TypeFor[api.Secret](), reflect.TypeFor[api.PurgedSecret]())
}

func (s *Service) purgeSecret(w http.ResponseWriter, request *http.Request, caller auth.Caller) error {
	var in api.Secret
	if _, err := decodeExactly(request, &in); err != nil {
		return err
	}
	purged, err := ops.PurgeSecret.Call(request.Context(), s.env.Bus.Conn, caller, in)
	if err != nil {
		return err
	}
	everything, _ := json.Marshal(activity.Session{Everything: true})
	if err := s.env.Bus.Conn.Publish(purgedSubject, everything); err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, purged)
}
