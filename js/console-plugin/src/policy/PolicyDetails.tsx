import * as React from 'react';
import { useT } from '@fitout/ui/i18n.ts';
import { Loading } from '@fitout/ui/parts/states.tsx';
import { useCluster, type Cluster } from '../cluster/inputs.ts';
import { POD_POLICIES_PATH, PodPolicyModel, type PodPolicy } from '../cluster/models.ts';
import { useObject } from '../cluster/use-operands.ts';
import { Configuration } from '../configuration/Configuration.tsx';
import { DocumentTitle, HorizontalNav, ResourceYAMLEditor, type NavPage } from '../console.ts';
import { WhenLoaded } from '../parts/access.tsx';
import { ClusterHost } from '../parts/ClusterHost.tsx';
import { Heading, tabsFor } from '../parts/details.tsx';
import { currentCondition } from '../parts/status.tsx';
import { Rollout } from './Rollout.tsx';
import { takePolicySnapshot } from './snapshot.ts';

interface Subject {
  policy: PodPolicy;
  cluster: Cluster | undefined;
}

const SubjectContext = React.createContext<Subject | undefined>(undefined);
const tab = tabsFor(SubjectContext);

function Editor({ policy, cluster }: { policy: PodPolicy; cluster: Cluster }): React.ReactElement {
  const { name, generation } = policy.metadata;
  const retake = React.useCallback(() => takePolicySnapshot(name, cluster), [name, cluster]);
  const pulse = [generation, policy.status?.revision, currentCondition(policy)?.reason].join();
  return (
    <Configuration
      name={`PodPolicy ${name}`}
      retake={retake}
      pulse={pulse}
      rolloutPath={`${POD_POLICIES_PATH}/${name}`}
    />
  );
}

const TABS = {
  details: tab(({ policy }) => <Rollout policy={policy} />),
  yaml: tab(({ policy }) => <ResourceYAMLEditor initialResource={policy} />, { padded: false }),
  configuration: tab(({ policy, cluster }) =>
    cluster ? <Editor key={policy.metadata.name} policy={policy} cluster={cluster} /> : <Loading />,
  ),
};

export function PolicyDetails({ name }: { name: string }): React.ReactElement {
  const t = useT();
  const [watched, cluster] = [useObject<PodPolicy>(PodPolicyModel, name), useCluster()];
  const pages = React.useMemo<NavPage[]>(
    () => [
      { href: '', name: t('Details'), component: TABS.details },
      { href: 'yaml', name: t('YAML'), component: TABS.yaml },
      { href: 'configuration', name: t('Configuration'), component: TABS.configuration },
    ],
    [t],
  );
  return (
    <ClusterHost>
      <DocumentTitle>{`${name} · PodPolicy`}</DocumentTitle>
      <WhenLoaded watched={watched}>
        {(policy) => (
          <SubjectContext.Provider value={{ policy, cluster }}>
            <Heading
              object={policy}
              model={PodPolicyModel}
              list={{ path: POD_POLICIES_PATH, title: t('PodPolicies') }}
            />
            <HorizontalNav pages={pages} resource={policy} />
          </SubjectContext.Provider>
        )}
      </WhenLoaded>
    </ClusterHost>
  );
}
