package gateway

// addRoutes adds each group of routes. A group has a file of its own.
func (s *Service) addRoutes() {
	s.addHealthRoutes()
	s.addEventRoutes()
	s.addSecretRoute()
	s.addMemoryRoutes()
	s.addRunRoutes()
	s.addRepoRoutes()
	s.addReportRoutes()
	s.addRetrievalRoutes()
	s.addSessionRoutes()
	s.addReflectionRoutes()
	s.addStoreRoutes()
	s.addA2ERoutes()
	s.addAgentRoutes()
	s.addVoteRoutes()
	s.addReviewRoutes()
	s.addSubscriptionRoutes()
	s.addTokenRoutes()
	s.addDeadLetterRoutes()
	s.addProjectRoutes()
	s.addSettingsRoutes()
	s.addMCPRoute()
	s.addBackupRoute()
	s.addDashboardRoutes()
}
