// What the pages of an Operand and of a PodPolicy have in common.

import {
  Breadcrumb,
  BreadcrumbItem,
  Dropdown,
  DropdownItem,
  DropdownList,
  Flex,
  FlexItem,
  Label,
  MenuToggle,
  PageBreadcrumb,
  PageSection,
  Title,
} from '@patternfly/react-core';
import * as React from 'react';
import { useT } from '@fitout/ui/i18n.ts';
import { Loading } from '@fitout/ui/parts/states.tsx';
import type { Operand, PodPolicy } from '../cluster/models.ts';
import { useMay } from '../cluster/rights.ts';
import {
  Link,
  ResourceIcon,
  useAnnotationsModal,
  useDeleteModal,
  useLabelsModal,
  useNavigate,
  type K8sModel,
} from '../console.ts';
import { StateLabel, stateOf } from './status.tsx';

type MakeTab<T> = (show: (subject: T) => React.ReactNode, options?: { padded: boolean }) => React.ComponentType;

/** The console mounts a tab afresh when its component changes, so the tabs are made once and read a context. */
export function tabsFor<T>(context: React.Context<T | undefined>): MakeTab<T> {
  return (show, { padded } = { padded: true }) =>
    function DetailsTab() {
      const subject = React.useContext(context);
      const content = <React.Suspense fallback={<Loading />}>{subject && show(subject)}</React.Suspense>;
      return padded ? <PageSection className="fitout">{content}</PageSection> : content;
    };
}

interface Props {
  object: Operand | PodPolicy;
  model: K8sModel;
  list: { path: string; title: string };
}

function Actions({ object, model, list }: Props): React.ReactElement {
  const t = useT();
  const [isOpen, setOpen] = React.useState(false);
  const { name, namespace } = object.metadata;
  const right = { group: model.apiGroup, resource: model.plural, namespace, name };
  const [mayEdit, mayDelete] = [useMay({ ...right, verb: 'patch' }), useMay({ ...right, verb: 'delete' })];
  const navigate = useNavigate();
  const actions: [string, boolean, () => void][] = [
    [t('Edit labels'), mayEdit, useLabelsModal(object)],
    [t('Edit annotations'), mayEdit, useAnnotationsModal(object)],
    [t('Edit {{kind}}', { kind: model.kind }), mayEdit, () => navigate(`${list.path}/${name}/yaml`)],
    [t('Delete {{kind}}', { kind: model.kind }), mayDelete, useDeleteModal(object)],
  ];
  return (
    <Dropdown
      isOpen={isOpen}
      popperProps={{ position: 'right' }}
      onOpenChange={setOpen}
      onSelect={() => setOpen(false)}
      toggle={(ref) => (
        <MenuToggle ref={ref} isExpanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {t('Actions')}
        </MenuToggle>
      )}
    >
      <DropdownList>
        {actions.map(([label, isAllowed, act]) => (
          <DropdownItem key={label} isDisabled={!isAllowed} onClick={() => act()}>
            {label}
          </DropdownItem>
        ))}
      </DropdownList>
    </Dropdown>
  );
}

export function Heading(props: Props): React.ReactElement {
  const { object, model, list } = props;
  const t = useT();
  return (
    <>
      <PageBreadcrumb>
        <Breadcrumb>
          <BreadcrumbItem>
            <Link to={list.path}>{list.title}</Link>
          </BreadcrumbItem>
          <BreadcrumbItem isActive>{t('{{kind}} details', { kind: model.kind })}</BreadcrumbItem>
        </Breadcrumb>
      </PageBreadcrumb>
      <PageSection className="fitout">
        <Flex alignItems={{ default: 'alignItemsCenter' }}>
          <Title headingLevel="h1">
            <ResourceIcon groupVersionKind={{ group: model.apiGroup, version: model.apiVersion, kind: model.kind }} />{' '}
            {object.metadata.name}
          </Title>
          <Label variant="outline">
            <StateLabel state={stateOf(object)} />
          </Label>
          <FlexItem align={{ default: 'alignRight' }}>
            <Actions {...props} />
          </FlexItem>
        </Flex>
      </PageSection>
    </>
  );
}

export function Section({ title, children }: React.PropsWithChildren<{ title: string }>): React.ReactElement {
  return (
    <section className="fitout-section" aria-label={title}>
      <Title headingLevel="h2" className="fitout-bar">
        {title}
      </Title>
      {children}
    </section>
  );
}
