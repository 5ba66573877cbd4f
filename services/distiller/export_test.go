package distiller

import (
	"time"

	"github.com/cairn/cairn/internal/service"
)

// WatchfulConfig has the service look at the clock often, so that a test can move it.
func WatchfulConfig(env service.Env) Config { return Config{Env: env, tick: 20 * time.Millisecond} }
