// The console's YAML editor, starting from a sample for the chosen Blueprint.

import { PageSection } from '@patternfly/react-core';
import * as React from 'react';
import { stringify } from 'yaml';
import { useAnswer } from '@fitout/ui/core/use-answer.ts';
import { useT } from '@fitout/ui/i18n.ts';
import { Choice } from '@fitout/ui/parts/Choice.tsx';
import { Answered, Loading } from '@fitout/ui/parts/states.tsx';
import { useEditGuard } from '@fitout/ui/parts/use-edit-guard.tsx';
import { listAll, orForbidden } from '../cluster/inputs.ts';
import { BlueprintModel, OperandModel, type Blueprint, type Operand } from '../cluster/models.ts';
import { DocumentTitle, ListPageHeader, ResourceYAMLEditor } from '../console.ts';
import { ClusterHost } from '../parts/ClusterHost.tsx';

/** One who may not list Blueprints gets the names that the project's Operands use. */
async function blueprintsFor(ns: string): Promise<Blueprint[]> {
  const blueprints = await orForbidden(listAll<Blueprint>(BlueprintModel));
  if (blueprints !== 'forbidden') return blueprints;
  const operands = await orForbidden(listAll<Operand>(OperandModel, { ns }));
  const names = new Set(operands === 'forbidden' ? [] : operands.map(({ spec }) => spec.blueprint));
  return [...names].map((name) => ({ metadata: { name }, spec: {} }));
}

/** Parameters are only comments, so that the Operand follows their defaults when those change. */
function sampleOf(blueprint: Blueprint | undefined, namespace: string): string {
  const name = blueprint?.metadata.name ?? 'example';
  const operand = {
    apiVersion: 'fitout.dev/v1alpha1',
    kind: 'Operand',
    metadata: { name, namespace },
    spec: { blueprint: name },
  };
  const parameters = Object.entries(blueprint?.spec.parameters ?? {}).map(([key, parameter]) => {
    const remark = parameter.description ? ` # ${parameter.description.replace(/\s+/g, ' ')}` : '';
    return `  #   ${key}: ${JSON.stringify(parameter.default ?? null)}${remark}\n`;
  });
  const text = stringify(operand, { compat: 'yaml-1.1' });
  return parameters.length > 0 ? `${text}  # parameters:\n${parameters.join('')}` : text;
}

/** By namespace, what was typed last. A link in the console leaves the page without any warning. */
const drafts = new Map<string, string | undefined>();

function Form({ blueprints, namespace }: { blueprints: Blueprint[]; namespace: string }): React.ReactElement {
  const t = useT();
  const [name, choose] = React.useState(blueprints[0]?.metadata.name);
  const sample = sampleOf(
    blueprints.find(({ metadata }) => metadata.name === name),
    namespace,
  );
  // The editor saves by itself and does not say when, so the draft cannot hold up a reload.
  const [draft, setDraft] = React.useState(drafts.get(namespace));
  const [typed, setTyped] = React.useState(draft);
  React.useEffect(() => void drafts.set(namespace, typed), [namespace, typed]);
  const [guard, discardDialog] = useEditGuard(typed !== undefined && typed !== sample);
  const startFrom = (next: string): void => {
    setDraft(undefined);
    setTyped(undefined);
    choose(next);
  };
  return (
    <>
      {blueprints.length > 0 && (
        <PageSection className="fitout">
          <Choice
            label={t('Blueprint')}
            showLabel
            value={name}
            options={blueprints.map(({ metadata }) => ({ value: metadata.name, label: metadata.name }))}
            onChange={(next) => next !== name && guard(() => startFrom(next))}
          />
        </PageSection>
      )}
      <React.Suspense fallback={<Loading />}>
        <ResourceYAMLEditor key={name} create hideHeader initialResource={draft ?? sample} onChange={setTyped} />
      </React.Suspense>
      {discardDialog}
    </>
  );
}

export function CreateOperand({ namespace = 'default' }: { namespace?: string }): React.ReactElement {
  const t = useT();
  const answer = useAnswer(React.useCallback(() => blueprintsFor(namespace), [namespace]));
  return (
    <ClusterHost>
      <DocumentTitle>{t('Create Operand')}</DocumentTitle>
      <ListPageHeader title={t('Create Operand')} />
      <Answered answer={answer}>{(blueprints) => <Form blueprints={blueprints} namespace={namespace} />}</Answered>
    </ClusterHost>
  );
}
