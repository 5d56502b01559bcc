package kubernetes

import (
	"context"
	"fmt"

	core "k8s.io/api/core/v1"
	network "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/architect-sdk/architect/tool/remote"
)

const (
	label      = "architect-machine"
	container  = "machine"
	policyName = "architect-machines"
	// user owns no file of any image.
	user = 65532
)

func podFor(name string, spec remote.Spec) *core.Pod {
	limits := core.ResourceList{
		core.ResourceMemory: *resource.NewQuantity(int64(spec.MemoryMB)<<20, resource.BinarySI),
		core.ResourceCPU:    *resource.NewMilliQuantity(int64(spec.CPUs*1000), resource.DecimalSI),
	}
	// A machine mostly waits for the model, so it reserves a quarter.
	requests := core.ResourceList{
		core.ResourceMemory: *resource.NewQuantity(int64(spec.MemoryMB)<<18, resource.BinarySI),
		core.ResourceCPU:    *resource.NewMilliQuantity(int64(spec.CPUs*250), resource.DecimalSI),
	}
	empty := core.VolumeSource{EmptyDir: &core.EmptyDirVolumeSource{}}
	return &core.Pod{
		ObjectMeta: meta.ObjectMeta{Name: name, Labels: map[string]string{label: "true"}},
		Spec: core.PodSpec{
			RestartPolicy: core.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1)),
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			// The main process ends by itself. This holds even if a command has stopped that.
			ActiveDeadlineSeconds: new(int64(spec.Lifetime.Seconds()) + 60),
			SecurityContext: &core.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(user)), RunAsGroup: new(int64(user)),
				SeccompProfile: &core.SeccompProfile{Type: core.SeccompProfileTypeRuntimeDefault},
			},
			Volumes: []core.Volume{{Name: "tmp", VolumeSource: empty}, {Name: "var-tmp", VolumeSource: empty}},
			Containers: []core.Container{{
				Name: container, Image: spec.Image, WorkingDir: "/tmp", Command: []string{"sh", "-c", spec.MainLine()},
				Resources:    core.ResourceRequirements{Limits: limits, Requests: requests},
				VolumeMounts: []core.VolumeMount{{Name: "tmp", MountPath: "/tmp"}, {Name: "var-tmp", MountPath: "/var/tmp"}},
				SecurityContext: &core.SecurityContext{
					AllowPrivilegeEscalation: new(false), Capabilities: &core.Capabilities{Drop: []core.Capability{"ALL"}},
				},
			}},
		},
	}
}

// cutOffNetwork makes the policy that allows the pods no traffic, unless it is there.
func (p *pods) cutOffNetwork(ctx context.Context) error {
	_, err := p.policies.Get(ctx, policyName, meta.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = p.policies.Create(ctx, &network.NetworkPolicy{
			ObjectMeta: meta.ObjectMeta{Name: policyName},
			Spec: network.NetworkPolicySpec{
				PodSelector: meta.LabelSelector{MatchLabels: map[string]string{label: "true"}},
				PolicyTypes: []network.PolicyType{network.PolicyTypeIngress, network.PolicyTypeEgress},
			},
		}, meta.CreateOptions{})
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("the network policy %s: %w", policyName, err)
	}
	return nil
}
