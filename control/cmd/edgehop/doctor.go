package main

import (
	"context"
	"fmt"

	"github.com/edgehop/edgehop/control/internal/fleet/doctor"
)

type doctorCommand struct {
	Offline  bool   `xor:"network" help:"Go only by what the control plane knows, and try nothing."`
	Resolver string `xor:"network" placeholder:"ADDR" help:"The DNS server, such as 192.0.2.53, to look names up with. By default, the control plane's own."`
	clientFlags
}

func (*doctorCommand) Help() string {
	return `The control plane looks your domains up in DNS, asks the name servers above them, and tries each PoP's ports at
its public addresses. It changes nothing. The exit status is 1 while something is left to do.`
}

func (d *doctorCommand) diagnose(ctx context.Context) (*doctor.Diagnosis, error) {
	if d.Offline {
		return d.client().Diagnosis(ctx)
	}
	return d.client().Probe(ctx, d.Resolver)
}

func (d *doctorCommand) Run(ctx context.Context) error {
	diagnosis, err := d.diagnose(ctx)
	if err := d.show(diagnosis, err, func() { printDiagnosis(diagnosis) }); err != nil {
		return err
	}
	if left := diagnosis.Count(doctor.ToDo); left > 0 {
		return fmt.Errorf("%s left to do", amount(left, "thing"))
	}
	return nil
}

func printDiagnosis(d *doctor.Diagnosis) {
	labels := map[doctor.Verdict]string{doctor.ToDo: "TO DO", doctor.Advice: "advice", doctor.Done: "done"}
	for _, f := range d.Findings {
		fmt.Printf("%-7s %-13s %s\n", labels[f.Verdict], f.Topic.Title(), plainCell(f.Detail))
	}
	for _, set := range d.Records {
		fmt.Printf("\n; Records for %s. %s\n%s\n", set.Name, set.Where, set.Text())
	}
	if !d.Probed {
		fmt.Println("\nDNS and the PoPs' ports were not tried.")
	}
}
