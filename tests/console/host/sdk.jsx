// The SDK, as the host shares it with the plugin. What reaches the API server is the real SDK's code.
// Its components live in the console itself, so these stand in for them, with the same props.

import { Button, Content, Flex, PageSection, Tab, Tabs, Title } from '@patternfly/react-core';
import * as React from 'react';
import { Link, useNavigate, useParams, useResolvedPath } from 'react-router-dom-v5-compat';

export { useK8sModels } from '@openshift-console/dynamic-plugin-sdk/lib/utils/k8s/hooks/useK8sModels.js';
export { useK8sWatchResource } from '@openshift-console/dynamic-plugin-sdk/lib/utils/k8s/hooks/useK8sWatchResource.js';
export { consoleFetchJSON } from '@openshift-console/dynamic-plugin-sdk/lib/utils/fetch/console-fetch.js';
export {
  k8sCreateResource as k8sCreate,
  k8sGetResource as k8sGet,
  k8sListResource as k8sList,
  k8sPatchResource as k8sPatch,
} from '@openshift-console/dynamic-plugin-sdk/lib/utils/k8s/k8s-resource.js';

export const useActiveNamespace = () => [new URLSearchParams(location.search).get('project') ?? '#ALL_NS#'];
const modal = (name) => () => () => (document.title = `The console's ${name} dialog`);
export const [useDeleteModal, useLabelsModal, useAnnotationsModal] = ['delete', 'labels', 'annotations'].map(modal);

export function DocumentTitle({ children }) {
  React.useEffect(() => void (document.title = children), [children]);
  return null;
}

export function ListPageHeader({ title, helpText, children }) {
  return (
    <PageSection>
      <Flex justifyContent={{ default: 'justifyContentSpaceBetween' }}>
        <Title headingLevel="h1">{title}</Title>
        {children}
      </Flex>
      {helpText && <Content component="p">{helpText}</Content>}
    </PageSection>
  );
}

export const ListPageCreate = ({ children }) => <Button>{children}</Button>;
export const Timestamp = ({ timestamp }) =>
  new Date(timestamp).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'short' });
export const ResourceYAMLEditor = ({ initialResource, create }) =>
  create ? <pre>{initialResource}</pre> : <p>The console edits {initialResource.metadata.name} here.</p>;
export const ResourceEventStream = ({ resource }) => (
  <p>The console lists the events of {resource.metadata.name} here.</p>
);

export const ResourceIcon = ({ groupVersionKind: { kind } }) => (
  <span className="host-icon" title={kind}>
    {kind === 'Namespace' ? 'NS' : kind.replace(/[^A-Z]/g, '')}
  </span>
);

export function ResourceLink({ groupVersionKind, name, namespace, inline, className = '', linkTo = true }) {
  const { group = 'core', version, kind } = groupVersionKind;
  const path = `/k8s/${namespace ? `ns/${namespace}` : 'cluster'}/${group}~${version}~${kind}/${name}`;
  return (
    <span className={`host-resource ${inline ? 'host-resource--inline' : ''} ${className}`}>
      <ResourceIcon groupVersionKind={groupVersionKind} />
      {linkTo ? <Link to={path}>{name}</Link> : <span>{name}</span>}
    </span>
  );
}

export function HorizontalNav({ pages, resource }) {
  const { '*': href = '' } = useParams();
  const { pathname } = useResolvedPath('.');
  const navigate = useNavigate();
  const Page = pages.find((page) => page.href === href)?.component ?? (() => 'No such page');
  return (
    <div>
      <Tabs
        component="nav"
        aria-label="Pages"
        usePageInsets
        activeKey={href}
        onSelect={(_, key) => navigate(`${pathname}/${key}`)}
      >
        {pages.map((page) => (
          <Tab key={page.href} eventKey={page.href} title={page.name} tabContentId="host-tab" />
        ))}
      </Tabs>
      <div id="host-tab">
        <Page obj={resource} />
      </div>
    </div>
  );
}
