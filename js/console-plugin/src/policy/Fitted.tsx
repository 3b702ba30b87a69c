// What a PodPolicy did to a workload's pods. Each pod carries its own record, so no other right is needed.

import { DescriptionList } from '@patternfly/react-core';
import { CubesIcon } from '@patternfly/react-icons';
import * as React from 'react';
import { callCore } from '@fitout/ui/core/client.ts';
import type { OperandPlan } from '@fitout/ui/core/types.ts';
import { useAnswer } from '@fitout/ui/core/use-answer.ts';
import { useT } from '@fitout/ui/i18n.ts';
import { ImageName, Message, ObjectName } from '@fitout/ui/parts/names.tsx';
import { Empty, Loading } from '@fitout/ui/parts/states.tsx';
import { Certificates } from '@fitout/ui/views/Certificates.tsx';
import { Images } from '@fitout/ui/views/Images.tsx';
import { jsonFile } from '../cluster/files.ts';
import { getOne, listAll, useCluster, type Cluster } from '../cluster/inputs.ts';
import { idOf, NamespaceModel, PodModel, PodPolicyModel, type Resource, type Workload } from '../cluster/models.ts';
import { useVersion } from '../cluster/use-operands.ts';
import { Fact } from '../operand/reported.tsx';
import { Refused } from '../parts/access.tsx';
import { Section } from '../parts/details.tsx';
import { listFile } from './population.ts';

/** The annotation `fitout.dev/fitted`. Whoever owns the pod can write anything there. */
type FittingRecord = Partial<Record<'images' | 'bundle' | 'proxy' | 'pullSecrets' | 'partial', unknown>>;

interface Explanation {
  /** The pods, by what was done to them. */
  groups: Resource[][];
  /** Absent unless the user may read all that the policy reads. */
  plan?: OperandPlan;
}

const MOST_POLICIES = 10;

const noted = (pod: Resource | undefined, name: string): string | undefined =>
  pod?.metadata.annotations?.[`fitout.dev/${name}`];

function recordOf(pod: Resource | undefined): FittingRecord {
  try {
    return { ...(JSON.parse(noted(pod, 'fitted') ?? '{}') as object) };
  } catch {
    return {};
  }
}

async function planOf(
  policies: string[],
  workload: Workload,
  pods: Resource[],
  cluster: Cluster,
): Promise<OperandPlan | undefined> {
  const [namespace, ...read] = await Promise.all([
    getOne(NamespaceModel, workload.metadata.namespace ?? ''),
    ...policies.map((policy) => getOne(PodPolicyModel, policy)),
  ]);
  const found = read.flatMap((one) => (one === 'forbidden' ? [] : one));
  if (read.includes('forbidden') || namespace === 'forbidden' || found.length === 0) return undefined;
  const dump = [listFile(NamespaceModel, namespace), listFile(PodModel, pods), jsonFile(workload)];
  const request = await cluster(jsonFile)(found.map(jsonFile), dump);
  return (await callCore('previewInCluster', request)).plan.operands.find(({ blocked }) => !blocked);
}

async function explain(workload: Workload, cluster: Cluster): Promise<Explanation> {
  const listed = await listAll(PodModel, { ns: workload.metadata.namespace, labelSelector: workload.spec?.selector });
  const pods = listed.filter(({ metadata }) => !metadata.deletionTimestamp);
  const groups = new Map<string, Resource[]>();
  for (const pod of pods) {
    const key = ['policy', 'revision', 'fitted'].map((name) => noted(pod, name)).join(' ');
    groups.set(key, [...(groups.get(key) ?? []), pod]);
  }
  const named = pods.flatMap((pod) => noted(pod, 'policy')?.split(',') ?? []);
  const policies = [...new Set(named)].filter((name) => /^[a-z\d][a-z\d.-]*$/.test(name)).slice(0, MOST_POLICIES);
  if (policies.length === 0) return { groups: [] };
  return { groups: [...groups.values()], plan: await planOf(policies, workload, pods, cluster) };
}

function Pods({ pods }: { pods: Resource[] }): React.ReactElement {
  const t = useT();
  const [policy, record] = [noted(pods[0], 'policy'), recordOf(pods[0])];
  const images = Object.entries({ ...(record.images as object) }).flatMap(([container, pair]) =>
    Array.isArray(pair) ? [[container, ...(pair as unknown[])] as const] : [],
  );
  const text = (value: unknown): string =>
    [value]
      .flat()
      .filter((item) => typeof item === 'string')
      .join(', ');
  if (policy === undefined)
    return <p className="fitout-item">{t('{{count}} pods were not fitted', { count: pods.length })}</p>;
  return (
    <div className="fitout-item">
      <div className="fitout-bar fitout-row">
        {t('{{count}} pods were fitted by', { count: pods.length })}{' '}
        {policy.split(',').map((name, index) => (
          <ObjectName key={index} id={`fitout.dev/PodPolicy//${name}`} />
        ))}
        <span className="fitout-subtle">
          {t('revision {{revision}}', { revision: noted(pods[0], 'revision') ?? '' })}
        </span>
        {record.partial === true && <strong>{t('only in part')}</strong>}
      </div>
      <DescriptionList isHorizontal isCompact>
        {images.map(([container, from, to]) => (
          <Fact key={container} term={container}>
            <ImageName image={text(to)} />
            <div className="fitout-subtle">
              {t('in place of')} <ImageName image={text(from)} />
            </div>
          </Fact>
        ))}
        <Fact term={t('CA bundle')}>{text(record.bundle) || t('None')}</Fact>
        <Fact term={t('Proxy')}>{record.proxy ? t('Set') : t('None')}</Fact>
        <Fact term={t('Pull secrets')}>{text(record.pullSecrets) || t('None')}</Fact>
      </DescriptionList>
    </div>
  );
}

function NewPods({ id, plan }: { id: string; plan: OperandPlan }): React.ReactElement {
  const t = useT();
  const decision = plan.policy?.workloads.find((workload) => workload.id === id);
  if (!decision) return <p className="fitout-subtle">{t('The PodPolicy no longer selects this workload.')}</p>;
  return (
    <>
      <p className="fitout-bar">
        <Message text={decision.reason} />
      </p>
      <Images images={plan.images.filter(({ object }) => object === id)} suspects={[]} />
      {plan.bundle?.workloads?.includes(id) && <Certificates certificates={plan.certificates} bundle={plan.bundle} />}
    </>
  );
}

/** Beside an Operand's reasons, it shows only if a PodPolicy has changed the pods further. */
export function Fitted(props: { workload: Workload; isManaged?: boolean }): React.ReactElement | null {
  const t = useT();
  const [workload, cluster] = [useVersion(props.workload), useCluster()];
  const { value, error, retry } = useAnswer(
    React.useCallback(async () => cluster && explain(workload, cluster), [workload, cluster]),
  );
  if (props.isManaged && !value?.groups.length) return null;
  if (error) return <Refused error={error} retry={retry} />;
  if (!value) return <Loading />;
  if (value.groups.length === 0) {
    return (
      <Empty icon={CubesIcon} title={t('No Operand manages this workload, and no PodPolicy has fitted its pods')}>
        {t('If it was rendered with the command line, fitout explain gives the reasons.')}
      </Empty>
    );
  }
  return (
    <>
      <Section title={t('What a PodPolicy did to its pods')}>
        {value.groups.map((pods, index) => (
          <Pods key={index} pods={pods} />
        ))}
      </Section>
      {value.plan && (
        <Section title={t('What the PodPolicy gives now, and why')}>
          <NewPods id={idOf(workload)} plan={value.plan} />
        </Section>
      )}
    </>
  );
}
