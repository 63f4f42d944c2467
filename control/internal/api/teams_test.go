package api_test

func teamsAttempts() []attempt {
	return []attempt{
		{"POST /v1/teams", "", `{"name": "sales"}`, 403, 403, 201},
		{"GET /v1/teams", "", "", 200, 200, 200},
		{"GET /v1/teams/{name}", "", "", 404, 404, 404},
		{"PATCH /v1/teams/{name}", "", `{}`, 403, 403, 404},
		{"DELETE /v1/teams/{name}", "", "", 403, 403, 404},
		{"PUT /v1/teams/{name}/members/{account}", "", "", 403, 403, 404},
		{"DELETE /v1/teams/{name}/members/{account}", "", "", 403, 403, 404},
		{"PUT /v1/domains/{domain}/teams", "", `{"teams": []}`, 403, 403, 404},
		{"POST /v1/accounts/{name}/transfer", "", `{"to": "sales"}`, 403, 403, 200},
		{"DELETE /v1/accounts/{name}/invitation", "", "", 403, 403, 409},
	}
}
