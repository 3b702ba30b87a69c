import {
  Breadcrumb,
  BreadcrumbItem,
  Button,
  Flex,
  FlexItem,
  Label,
  PageBreadcrumb,
  PageSection,
  Title,
} from '@patternfly/react-core';
import * as React from 'react';
import type { Answer } from '@fitout/ui/core/use-answer.ts';
import { useT } from '@fitout/ui/i18n.ts';
import { Loading } from '@fitout/ui/parts/states.tsx';
import { Capabilities } from '@fitout/ui/views/Capabilities.tsx';
import { Certificates } from '@fitout/ui/views/Certificates.tsx';
import { Images } from '@fitout/ui/views/Images.tsx';
import { Manifests } from '@fitout/ui/views/Manifests.tsx';
import { Upgrade } from '@fitout/ui/views/Upgrade.tsx';
import { keyOf, OPERAND, OPERAND_REFERENCE, type Operand } from '../cluster/models.ts';
import { useOperand } from '../cluster/use-operands.ts';
import {
  DocumentTitle,
  HorizontalNav,
  Link,
  ResourceEventStream,
  ResourceIcon,
  ResourceYAMLEditor,
  useAccessReview,
  useDeleteModal,
  type NavPage,
} from '../console.ts';
import { WhenLoaded } from '../parts/access.tsx';
import { ClusterHost } from '../parts/ClusterHost.tsx';
import { StateLabel, stateOf } from '../parts/status.tsx';
import { Overview } from './Overview.tsx';
import { Planned, usePlanning, type Planning } from './Planned.tsx';
import { ReportedBundle, ReportedCapabilities, ReportedImages } from './reported.tsx';

interface Subject {
  operand: Operand;
  planning: Answer<Planning | undefined>;
}

const SubjectContext = React.createContext<Subject | undefined>(undefined);

/** The console mounts a tab afresh when its component changes, so the tabs are made once and read a context. */
function tab(show: (subject: Subject) => React.ReactNode, { padded = true } = {}): React.ComponentType {
  return function OperandTab() {
    const subject = React.useContext(SubjectContext);
    const content = <React.Suspense fallback={<Loading />}>{subject && show(subject)}</React.Suspense>;
    return padded ? <PageSection className="fitout">{content}</PageSection> : content;
  };
}

function Immutable(): React.ReactElement {
  const t = useT();
  return (
    <p className="fitout-bar fitout-subtle">
      {t('Capabilities are chosen when an Operand is created, and cannot be changed.')}
    </p>
  );
}

const TABS = {
  details: tab(({ operand }) => <Overview operand={operand} />),
  yaml: tab(({ operand }) => <ResourceYAMLEditor initialResource={operand} />, { padded: false }),
  images: tab((subject) => (
    <Planned {...subject} otherwise={<ReportedImages images={subject.operand.status?.images} />}>
      {({ operand }) => <Images images={operand.images} suspects={operand.suspects} />}
    </Planned>
  )),
  capabilities: tab((subject) => (
    <Planned {...subject} otherwise={<ReportedCapabilities operand={subject.operand} />}>
      {({ operand }) => (
        <>
          {operand.capabilities.known.length > 0 && <Immutable />}
          <Capabilities capabilities={operand.capabilities} excluded={operand.excluded} />
        </>
      )}
    </Planned>
  )),
  certificates: tab((subject) => (
    <Planned
      {...subject}
      otherwise={<ReportedBundle operand={subject.operand} />}
      whenBlocked={({ certificates }) =>
        certificates.length > 0 ? <Certificates certificates={certificates} bundle={undefined} /> : undefined
      }
    >
      {({ operand }) => <Certificates certificates={operand.certificates} bundle={operand.bundle} />}
    </Planned>
  )),
  manifests: tab((subject) => (
    <Planned {...subject}>
      {({ request, yaml }) => (
        <div className="fitout-source-view">
          <Manifests request={request} yaml={yaml} />
        </div>
      )}
    </Planned>
  )),
  upgrade: tab((subject) => (
    <Planned {...subject}>{({ request, operand }) => <Upgrade request={request} version={operand.version} />}</Planned>
  )),
  events: tab(({ operand }) => <ResourceEventStream resource={operand} />, { padded: false }),
};

function Heading({ operand }: { operand: Operand }): React.ReactElement {
  const t = useT();
  const askToDelete = useDeleteModal(operand);
  const { name, namespace } = operand.metadata;
  const [mayDelete] = useAccessReview({ group: OPERAND.group, resource: 'operands', verb: 'delete', namespace, name });
  return (
    <>
      <PageBreadcrumb>
        <Breadcrumb>
          <BreadcrumbItem>
            <Link to={`/k8s/ns/${namespace}/${OPERAND_REFERENCE}`}>{t('Operands')}</Link>
          </BreadcrumbItem>
          <BreadcrumbItem isActive>{t('Operand details')}</BreadcrumbItem>
        </Breadcrumb>
      </PageBreadcrumb>
      <PageSection className="fitout">
        <Flex alignItems={{ default: 'alignItemsCenter' }}>
          <Title headingLevel="h1">
            <ResourceIcon groupVersionKind={OPERAND} /> {name}
          </Title>
          <Label variant="outline">
            <StateLabel state={stateOf(operand)} />
          </Label>
          <FlexItem align={{ default: 'alignRight' }}>
            <Button variant="secondary" isDisabled={!mayDelete} onClick={askToDelete}>
              {t('Delete Operand')}
            </Button>
          </FlexItem>
        </Flex>
      </PageSection>
    </>
  );
}

function Details({ operand }: { operand: Operand }): React.ReactElement {
  const t = useT();
  const planning = usePlanning(operand);
  const pages = React.useMemo<NavPage[]>(
    () => [
      { href: '', name: t('Details'), component: TABS.details },
      { href: 'yaml', name: t('YAML'), component: TABS.yaml },
      { href: 'images', name: t('Images'), component: TABS.images },
      { href: 'capabilities', name: t('Capabilities'), component: TABS.capabilities },
      { href: 'certificates', name: t('Certificates'), component: TABS.certificates },
      { href: 'manifests', name: t('Manifests'), component: TABS.manifests },
      { href: 'upgrade', name: t('Upgrade'), component: TABS.upgrade },
      { href: 'events', name: t('Events'), component: TABS.events },
    ],
    [t],
  );
  return (
    <SubjectContext.Provider value={{ operand, planning }}>
      <Heading operand={operand} />
      <HorizontalNav pages={pages} resource={operand} />
    </SubjectContext.Provider>
  );
}

export function OperandDetails({ name, namespace }: { name: string; namespace: string }): React.ReactElement {
  const watched = useOperand(namespace, name);
  return (
    <ClusterHost>
      <DocumentTitle>{`${name} · Operand`}</DocumentTitle>
      <WhenLoaded watched={watched}>{(operand) => <Details key={keyOf(operand)} operand={operand} />}</WhenLoaded>
    </ClusterHost>
  );
}
