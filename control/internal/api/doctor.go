package api

import (
	"context"

	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
)

func (s *server) getDiagnosis(ctx context.Context, _ *struct{}) (*reply[*doctor.Diagnosis], error) {
	diagnosis, err := s.Doctor.Review(ctx)
	return &reply[*doctor.Diagnosis]{diagnosis}, err
}

type probeInput struct {
	Resolver string `query:"resolver" example:"192.0.2.53" doc:"The DNS server to look names up with. By default, the control node's own."`
}

func (s *server) probe(ctx context.Context, in *probeInput) (*reply[*doctor.Diagnosis], error) {
	diagnosis, err := s.Doctor.Probe(ctx, in.Resolver)
	return &reply[*doctor.Diagnosis]{diagnosis}, err
}
